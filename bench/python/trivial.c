/* A function that takes no time, to show the cost of a call. */
double add(double left, double right) {
    return left + right;
}
