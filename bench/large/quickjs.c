/* Runs the JavaScript on standard input, and prints its value or its exception. */
#include <quickjs.h>

#include "read_all.h"

int main(void) {
    size_t size;
    char *script = read_all(stdin, &size);
    JSRuntime *runtime = JS_NewRuntime();
    JSContext *context = JS_NewContext(runtime);
    JSValue value = JS_Eval(context, script, size, "stdin", JS_EVAL_TYPE_GLOBAL);
    int failed = JS_IsException(value);
    if (failed)
        value = JS_GetException(context);
    const char *text = JS_ToCString(context, value);
    puts(text);
    JS_FreeCString(context, text);
    JS_FreeValue(context, value);
    JS_FreeContext(context);
    JS_FreeRuntime(runtime);
    free(script);
    return failed;
}
