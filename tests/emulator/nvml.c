/* Stands in for NVML, as libnvidia-ml.so.1: a card whose readings are the two numbers in the file
 * that EMULATED_SENSORS names, watts and degrees. Without that file it has no sensors. */
#include <stdio.h>
#include <stdlib.h>

enum { NOT_SUPPORTED = 3 };

static int read_sensor(int index, unsigned scale, unsigned *value) {
    const char *path = getenv("EMULATED_SENSORS");
    FILE *file = path ? fopen(path, "r") : NULL;
    if (!file)
        return NOT_SUPPORTED;
    unsigned readings[2] = {0};
    int count = fscanf(file, "%u %u", &readings[0], &readings[1]);
    fclose(file);
    *value = readings[index] * scale;
    return count == 2 ? 0 : NOT_SUPPORTED;
}

int nvmlInit_v2(void) {
    return 0;
}

int nvmlShutdown(void) {
    return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, const void **device) {
    *device = address;
    return 0;
}

int nvmlDeviceGetPowerUsage(void *device, unsigned *milliwatts) {
    (void)device;
    return read_sensor(0, 1000, milliwatts);
}

int nvmlDeviceGetTemperature(void *device, int sensor, unsigned *celsius) {
    (void)device, (void)sensor;
    return read_sensor(1, 1, celsius);
}
