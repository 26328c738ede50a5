/* plugin_host PLUGIN: on a thread of its own, loads the plugin, calls its main, and unloads it. */
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

/* NULL if all went well. */
static void *run_plugin(void *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    int (*run)(void) = NULL;
    if (plugin)
        *(void **)&run = dlsym(plugin, "main");
    return run && run() == 0 && dlclose(plugin) == 0 ? NULL : path;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    void *failure = NULL;
    if (argc != 2 || pthread_create(&thread, NULL, run_plugin, argv[1]) != 0)
        return 2;
    pthread_join(thread, &failure);
    return failure ? 1 : 0;
}
