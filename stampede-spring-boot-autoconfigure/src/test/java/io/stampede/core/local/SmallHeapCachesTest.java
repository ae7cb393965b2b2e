package io.stampede.core.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.core.store.Count;
import io.stampede.fixture.ChildJvm;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slow;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An application with the default limits caches far more than its heap can hold. */
@Slow
class SmallHeapCachesTest extends FleetTest {

    private static final long TENTH_OF_THE_HEAP = (256 << 20) / 10;

    static class Reports {

        @StampedeSafe(name = "files", ttl = "10m", mode = Mode.LOCAL)
        public byte[] file(int id) {
            return new byte[100_000];
        }

        @StampedeSafe(name = "rows", ttl = "10m", mode = Mode.LEASE)
        public List<Map<String, Object>> rows(int id) {
            List<Map<String, Object>> rows = new ArrayList<>();
            for (int i = 0; i < 200; i++) {
                rows.add(new HashMap<>(Map.of("id", 1000L + i, "name", "row " + i, "report", id)));
            }
            return rows;
        }
    }

    @Test
    void entriesLeaveAndNothingRunsOutOfMemory(@TempDir Path directory) throws Exception {
        RedisServer redis = closing(RedisServer.start());

        List<String> lines = ChildJvm.run(directory, SmallHeapCachesTest.class, redis.properties());

        assertThat(lines.stream().filter(line -> line.startsWith("result ")))
                .hasSize(2)
                .allSatisfy(line -> {
                    System.out.println(line);
                    String[] words = line.split(" ", -1);
                    assertThat(Long.parseLong(words[2])).as("evictions").isPositive();
                    assertThat(Long.parseLong(words[3]))
                            .as("growth of the heap")
                            .isBetween(TENTH_OF_THE_HEAP / 2, TENTH_OF_THE_HEAP * 2);
                });
    }

    public static void main(String[] redis) {
        Node node = new SmallHeapCachesTest()
                .app(Reports.class)
                .onRedis(redis)
                .properties("stampede.redis.timeout=5s")
                .start();
        Reports reports = node.bean(Reports.class);
        fill(node, "files", 10_000, reports::file);
        fill(node, "rows", 4_000, reports::rows);
        System.exit(0);
    }

    private static void fill(Node node, String cache, int keys, IntConsumer read) {
        long before = ChildJvm.liveBytes();
        results(callers(4, thread -> {
            for (int id = thread; id < keys; id += 4) {
                read.accept(id);
            }
            return thread;
        }));
        long grown = ChildJvm.liveBytes() - before;
        System.out.println("result " + cache + " " + node.count(cache, Count.EVICTED_FOR_MEMORY) + " " + grown);
    }
}
