/* The machine and the user that every job sees, with one ordinary account. */
#include "files.h"
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#define HOST_NAME "haliotis"
#define USER_NAME "user"

uid_t getuid(void) {
    return HAL_USER;
}
weak_alias(getuid, geteuid);
weak_alias(getuid, getgid);
weak_alias(getuid, getegid);

int setuid(uid_t user) {
    return user == HAL_USER ? 0 : fail(EPERM);
}
weak_alias(setuid, seteuid);
weak_alias(setuid, setgid);
weak_alias(setuid, setegid);

int getgroups(int size, gid_t *groups) {
    if (size > 0)
        *groups = HAL_USER;
    return 1;
}

pid_t getppid(void) {
    return 1;
}

pid_t getpgrp(void) {
    return getpid();
}

pid_t getpgid(pid_t process) {
    return !process || process == getpid() ? getpid() : fail(ESRCH);
}
weak_alias(getpgid, getsid);

int nice(int change) {
    return 0;
}

int getpriority(int which, id_t who) {
    return 0;
}

int setpriority(int which, id_t who, int priority) {
    return 0;
}

char *getlogin(void) {
    return USER_NAME;
}

int getlogin_r(char *to, size_t size) {
    return strlcpy(to, USER_NAME, size) < size ? 0 : ERANGE;
}

static const struct passwd account = {
    USER_NAME, "x", HAL_USER, HAL_USER, "", "/" WORKING_NAME, "/bin/sh",
};

static const struct group group = {USER_NAME, "x", HAL_USER, (char *[]){NULL}};

static struct passwd *account_if(bool is_wanted) {
    static struct passwd copy;
    return is_wanted ? memcpy(&copy, &account, sizeof copy) : NULL;
}

struct passwd *getpwuid(uid_t user) {
    return account_if(user == HAL_USER);
}

struct passwd *getpwnam(const char *name) {
    return account_if(!strcmp(name, USER_NAME));
}

int getpwuid_r(uid_t user, struct passwd *to, char *buffer, size_t size, struct passwd **result) {
    *result = user == HAL_USER ? memcpy(to, &account, sizeof *to) : NULL;
    return 0;
}

int getpwnam_r(const char *name, struct passwd *to, char *buffer, size_t size,
               struct passwd **result) {
    return getpwuid_r(strcmp(name, USER_NAME) ? 0 : HAL_USER, to, buffer, size, result);
}

static bool has_listed_account;

struct passwd *getpwent(void) {
    struct passwd *next = account_if(!has_listed_account);
    has_listed_account = true;
    return next;
}

void setpwent(void) {
    has_listed_account = false;
}
weak_alias(setpwent, endpwent);

struct group *getgrgid(gid_t number) {
    return number == HAL_USER ? (struct group *)&group : NULL;
}

struct group *getgrnam(const char *name) {
    return strcmp(name, USER_NAME) ? NULL : (struct group *)&group;
}

int getgrgid_r(gid_t number, struct group *to, char *buffer, size_t size, struct group **result) {
    *result = number == HAL_USER ? memcpy(to, &group, sizeof *to) : NULL;
    return 0;
}

int getgrnam_r(const char *name, struct group *to, char *buffer, size_t size,
               struct group **result) {
    return getgrgid_r(strcmp(name, USER_NAME) ? 0 : HAL_USER, to, buffer, size, result);
}

int uname(struct utsname *names) {
    static const struct utsname fixed = {"Linux", HOST_NAME, "6.1.0", "#1", "x86_64", "(none)"};
    *names = fixed;
    return 0;
}

int gethostname(char *to, size_t size) {
    return strlcpy(to, HOST_NAME, size) < size ? 0 : fail(ENAMETOOLONG);
}

/* The real limits are the runner's. These are Linux's defaults, and setting one changes nothing. */
int getrlimit(int resource, struct rlimit *limit) {
    if ((unsigned)resource >= RLIM_NLIMITS)
        return fail(EINVAL);
    *limit = (struct rlimit){RLIM_INFINITY, RLIM_INFINITY};
    if (resource == RLIMIT_STACK)
        limit->rlim_cur = 8 << 20;
    if (resource == RLIMIT_NOFILE)
        limit->rlim_cur = limit->rlim_max = DESCRIPTOR_LIMIT;
    return 0;
}

int setrlimit(int resource, const struct rlimit *limit) {
    return (unsigned)resource >= RLIM_NLIMITS || limit->rlim_cur > limit->rlim_max ? fail(EINVAL)
                                                                                   : 0;
}

long sysconf(int name) {
    // clang-format off
    switch (name) {
    case _SC_ARG_MAX: return 2097152;
    case _SC_ATEXIT_MAX: return INT_MAX;
    case _SC_CLK_TCK: return 100;
    case _SC_GETGR_R_SIZE_MAX: case _SC_GETPW_R_SIZE_MAX: case _SC_IOV_MAX: return 1024;
    case _SC_HOST_NAME_MAX: return 64;
    case _SC_LINE_MAX: return 2048;
    case _SC_LOGIN_NAME_MAX: return 256;
    case _SC_NGROUPS_MAX: return 65536;
    case _SC_NPROCESSORS_CONF: case _SC_NPROCESSORS_ONLN: return 1;
    case _SC_OPEN_MAX: return DESCRIPTOR_LIMIT;
    case _SC_PAGESIZE: return PAGESIZE;
    case _SC_PHYS_PAGES: case _SC_AVPHYS_PAGES: return (256 << 20) / PAGESIZE;
    case _SC_STREAM_MAX: return 16;
    case _SC_VERSION: case _SC_2_VERSION: case _SC_MONOTONIC_CLOCK: case _SC_TIMERS: return 200809;
    default: return fail(EINVAL);
    }
    // clang-format on
}
