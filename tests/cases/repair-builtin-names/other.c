int printf(const char *, ...);

int round, sin = 3, signbit, exp10;
char *index = "first";
double y1 = 1.5, gamma = 2.5, free = 3.5;

int next_round(void) { return signbit = exp10 = ++round; }
int log(char *text) { return printf("log: %s\n", text); }
int trunc(int value, int step) { return value - value % step; }
long abs(long value) { return value * 100; }
int isdigit(char *text, int more) { return *text + more; }
int ceil(void) { return ++round; }
int abort(int status) { return -status; }
