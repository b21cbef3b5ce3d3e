# Draws density.svg from density.csv.
set datafile separator comma
set terminal svg size 560,320 font "sans-serif,13" background "white"
set output "density.svg"
set xlabel "altitude (km)"
set ylabel "density (kg/m³)"
set logscale y
set format y "10^{%T}"
unset mytics
plot for [flux in "250 150 70"] "density.csv" \
    using (column("flux") == flux + 0 ? column("km") : NaN):"density" \
    with lines linewidth 2 title "solar flux ".flux
