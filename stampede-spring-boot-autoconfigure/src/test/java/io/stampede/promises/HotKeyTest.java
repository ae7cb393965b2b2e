package io.stampede.promises;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.store.Count;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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
        // XFetch's loads vary from cycle to cycle, so their mean needs the cycles of several keys.
        List<String> xfetch = IntStream.range(0, 7).mapToObj(i -> "xfetch" + i).toList();
        List<String> single = List.of("local", "lease", "background");
        List<String> names = Stream.concat(single.stream(), xfetch.stream()).toList();
        App app = app(Mode.LEASE).properties("stampede.defaults.ttl=" + TTL);
        names.forEach(name -> app.properties("stampede.caches." + name + ".programmatic=true"));
        xfetch.forEach(name -> app.properties("stampede.caches." + name + ".mode=xfetch"));
        List<Node> nodes = app.properties(
                        "stampede.caches.local.mode=local", "stampede.caches.background.refresh=background")
                .start(4);
        Map<String, Rig> rigs = names.stream().collect(Collectors.toMap(name -> name, name -> new Rig()));
        results(callers(
                names.size(), i -> rigs.get(names.get(i)).read(nodes.get(0).cache(names.get(i)))));
        rigs.values().forEach(rig -> rig.loads.clear());

        results(callers(
                names.size(),
                i -> OpenLoop.run(
                        300,
                        Duration.ofSeconds(12),
                        read -> rigs.get(names.get(i))
                                .read(nodes.get(i == 0 ? 0 : read % 4).cache(names.get(i))))));

        for (String name : names) {
            Rig rig = rigs.get(name);
            assertThat(rig.loads).as(name).hasSizeGreaterThan(3);
            assertThat(Duration.ofNanos(rig.oldestServed.get())).as(name).isLessThan(TTL);
            assertThat(nodes.stream()
                            .mapToLong(node -> node.count(name, Count.COALESCED) + node.count(name, Count.MISS))
                            .sum())
                    .as("the callers of %s who had nothing to serve", name)
                    .isOne();
        }
        assertThat(single)
                .allSatisfy(name ->
                        assertThat(rigs.get(name).loads).hasSize(rigs.get(name).cycles()));
        double loads =
                xfetch.stream().mapToInt(name -> rigs.get(name).loads.size()).sum();
        int cycles = xfetch.stream().mapToInt(name -> rigs.get(name).cycles()).sum();
        assertThat(loads / cycles).as("XFetch's loads in %d cycles", cycles).isLessThanOrEqualTo(2.72);
        assertThat(rigs.get("background").loads)
                .allMatch(load -> load.thread.getName().startsWith("stampede-refresh"));
        assertThat(rigs.get("lease").loads)
                .noneMatch(load -> load.thread.getName().startsWith("stampede"));
    }
}
