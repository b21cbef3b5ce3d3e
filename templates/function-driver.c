/* The `main` of a program that calls one C function. The build appends `__hal_set_up` and
 * `__hal_call` to the sources that define the user's functions, and the C library has the rest. */

void **__hal_place_arguments(unsigned long long shared_region);
void __hal_read_row(void);
_Noreturn void __hal_write_results(void);
void __hal_set_up(void **arguments);
void __hal_call(void **arguments);

__HAL_IMPORT("shared_address") unsigned long long __hal_shared_address(void);

int main(void) {
    /* Reading shared files in place costs a little at every access, so only arrays ask for it. */
    void **arguments = __hal_place_arguments(TAKES_ARRAYS ? __hal_shared_address() : 0);
#ifdef SETUP_ARGUMENTS
    __hal_set_up(arguments);
    arguments += SETUP_ARGUMENTS;
#endif
    /* The snapshot ends here. */
    __hal_read_row();
    __hal_call(arguments);
    __hal_write_results();
}
