# Draws density.svg from density.dat, whose columns are solar flux, altitude and density.
set terminal svg size 560,320 font "sans-serif,13" background "white"
set output "density.svg"
set xlabel "altitude (km)"
set ylabel "density (kg/m³)"
set logscale y
set format y "10^{%T}"
unset mytics
plot for [flux in "250 150 70"] "density.dat" using ($1 == flux + 0 ? $2 : NaN):3 \
    with lines linewidth 2 title "solar flux ".flux
