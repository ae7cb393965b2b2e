package io.stampede.objects.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.testing.Slow;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Slow
class SmallHeapTest {

    @Test
    void hostileBytesAreRefusedQuietlyIn64MegabytesWithoutHibernate(@TempDir Path directory) throws Exception {
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> !entry.contains("hibernate-core"))
                .collect(Collectors.joining(File.pathSeparator));
        Path output = directory.resolve("output");
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx64m",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-cp",
                        classPath,
                        SmallHeapMain.class.getName())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(child.waitFor(2, TimeUnit.MINUTES)).isTrue();
        } finally {
            child.destroyForcibly();
        }

        assertThat(Files.readAllLines(output))
                .filteredOn(line -> !line.startsWith("Picked up ")) // the JVM echoes JAVA_TOOL_OPTIONS
                .containsExactly(
                        "hibernate: false",
                        "oversized: its 8388609 bytes exceed stampede.redis.max-value-size",
                        "deep: it nests more than 400 levels deep",
                        "inflated: a length exceeds the bytes that are left",
                        "inflated at every level: a length exceeds the bytes that are left",
                        "a million empty sets: it would take more than a quarter of the heap",
                        "doubling key: the keys of its sets and maps would take too long to hash and compare",
                        "colliding keys: the keys of its sets and maps would take too long to hash and compare",
                        "key in itself: a key of a set or map contains itself",
                        "URL key: a URL in the key of a set or map would be looked up in DNS. Use URI",
                        "mutations that raised an Error: 0",
                        "still works: true",
                        "other threads: 0");
    }
}
