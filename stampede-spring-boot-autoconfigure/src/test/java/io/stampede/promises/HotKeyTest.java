package io.stampede.promises;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.engine.Count;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/**
 * The hot-key rig in real time: 300 reads a second of one key over four nodes, and a load of 400 ms, which unprotected
 * makes 120 loads a cycle. All modes run side by side, each with a cache of its own.
 */
class HotKeyTest extends FleetTest {

    private static final Duration TTL = Duration.ofSeconds(3);
    private static final Duration LOAD = Duration.ofMillis(400);

    /** A load, from its start to the end that its value's age counts from. */
    record Span(long began, long ended, Thread thread) {}

    static class Rig {
        final List<Span> loads = new CopyOnWriteArrayList<>();
        final Map<String, Long> ends = new ConcurrentHashMap<>();
        final AtomicLong oldestServed = new AtomicLong();

        String load() {
            long began = System.nanoTime();
            String value = UUID.randomUUID().toString();
            Database.pause(LOAD);
            ends.put(value, System.nanoTime());
            loads.add(new Span(began, ends.get(value), Thread.currentThread()));
            return value;
        }

        String read(StampedeCache cache) {
            long began = System.nanoTime();
            String value = cache.get("hot", this::load);
            oldestServed.accumulateAndGet(began - ends.get(value), Math::max);
            return value;
        }

        /** Loads that overlap are one cycle. */
        int cycles() {
            int cycles = 0;
            long end = Long.MIN_VALUE;
            for (Span load :
                    loads.stream().sorted(Comparator.comparingLong(Span::began)).toList()) {
                cycles += load.began > end ? 1 : 0;
                end = Math.max(end, load.ended);
            }
            return cycles;
        }
    }

    @Test
    void aHotKeyIsLoadedAboutOnceACycleWithNobodyElseWaiting() {
        List<String> names = List.of("local", "lease", "xfetch", "background");
        App app = app(Mode.LEASE).properties("stampede.defaults.ttl=" + TTL);
        names.forEach(name -> app.properties("stampede.caches." + name + ".programmatic=true"));
        List<Node> nodes = app.properties(
                        "stampede.caches.local.mode=local",
                        "stampede.caches.xfetch.mode=xfetch",
                        "stampede.caches.background.refresh=background")
                .start(4);
        Map<String, Rig> rigs = names.stream().collect(Collectors.toMap(name -> name, name -> new Rig()));
        names.forEach(name -> rigs.get(name).read(nodes.get(0).cache(name)));
        // The caches were filled in turn, so they are all filled again, together.
        nodes.get(0).stampede().clearAll();
        results(callers(4, i -> rigs.get(names.get(i)).read(nodes.get(0).cache(names.get(i)))));
        rigs.values().forEach(rig -> rig.loads.clear());

        results(callers(
                4,
                i -> OpenLoop.run(
                        300,
                        Duration.ofSeconds(12),
                        read -> rigs.get(names.get(i))
                                .read(nodes.get(i == 0 ? 0 : read % 4).cache(names.get(i))))));

        for (String name : names) {
            Rig rig = rigs.get(name);
            assertThat(rig.cycles()).as(name).isGreaterThan(3);
            assertThat((double) rig.loads.size() / rig.cycles())
                    .as(name)
                    .isLessThanOrEqualTo(name.equals("xfetch") ? 2.72 : 1);
            assertThat(Duration.ofNanos(rig.oldestServed.get())).as(name).isLessThan(TTL);
            assertThat(nodes.stream()
                            .mapToLong(node -> node.count(name, Count.COALESCED) + node.count(name, Count.MISS))
                            .sum())
                    .as("the callers of %s who had nothing to serve", name)
                    .isEqualTo(2);
        }
        assertThat(rigs.get("background").loads)
                .allMatch(load -> load.thread.getName().startsWith("stampede-refresh"));
        assertThat(rigs.get("lease").loads)
                .noneMatch(load -> load.thread.getName().startsWith("stampede"));
    }
}
