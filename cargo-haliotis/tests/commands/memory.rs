//! Memory that jobs share, and the checks of their own.

use crate::place::Place;

const LOOK_UP: &str = r#"
    #include <fcntl.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <sys/mman.h>
    #include <unistd.h>
    int main(int count, char **words) {
        int file = open("table", O_RDONLY);
        off_t size = lseek(file, 0, SEEK_END);
        volatile char *table = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
        long index = atol(words[1]);
        if (count > 2)
            table[index] = 1;
        printf("%d %d\n", table[index], table[size - index]);
    }"#;

#[test]
fn a_mapped_file_exists_once_and_cannot_be_written() {
    let place = Place::with(&[("main.c", LOOK_UP)]);
    let size = 20 << 20;
    let byte = |index: usize| (index % 101) as u8;
    place.write("table", (0..size).map(byte).collect::<Vec<_>>());
    let build = "TOOL build --name look-up --engine calls,lockstep -o look-up";
    place.emulate(build).exits(0);
    let line = |job| format!("{} {}\n", byte(job), byte(size - job));
    let expected: String = (1..=40).map(line).collect();
    for (device, engine) in [("cpu", "auto"), ("cuda:0", "calls"), ("cuda:0", "lockstep")] {
        let batch =
            format!("./look-up --file table --memory 1M --device {device} --engine {engine}");
        let read = place.emulate(&format!(
            "{batch} --count 40 --no-handover --stats -- {{#}}"
        ));
        let read = read.exits(0).says(&format!("{device}: 40 results"));
        assert_eq!(read.stdout, expected);
        let written = place.emulate(&format!("{batch} --count 1 --results - -- {{#}} write"));
        written.says(r#""outcome":"segfault""#).says(r#""line":13"#);
    }
}

#[test]
fn of_neighbouring_accesses_the_one_that_faults_is_named() {
    let program = r#"
        #include <stdlib.h>
        #include <unistd.h>
        int main(int count, char **words) {
            volatile long *end = (long *)sbrk(4096) + 512 - atoi(words[1]);
            end[0] = 1;
            end[1] = 2;
            end[2] = 3;
        }"#;
    let place = Place::with(&[("main.c", program)]);
    for (room, line) in [(0, 6), (1, 7), (2, 8)] {
        let ran = place.tool(&format!(
            "run --target cpu -- --count 1 --results - -- {room}"
        ));
        ran.says(&format!(r#""line":{line}}}"#));
    }
}
