/* Expands up to 16 KiB of a zlib or gzip stream, and keeps the fields of its header. */
#include <stdint.h>
#include <zlib.h>

#define ANY_HEADER 32

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned char out[1024], extra[32], name[32], comment[32];
    gz_header header = {.extra = extra, .name = name, .comment = comment};
    header.extra_max = header.name_max = header.comm_max = 32;
    z_stream stream = {.next_in = (Bytef *)data, .avail_in = size};
    if (inflateInit2(&stream, MAX_WBITS + ANY_HEADER) != Z_OK)
        return 0;
    inflateGetHeader(&stream, &header);
    do {
        stream.next_out = out;
        stream.avail_out = sizeof out;
    } while (inflate(&stream, Z_NO_FLUSH) == Z_OK && stream.total_out < 16384);
    inflateEnd(&stream);
    return 0;
}
