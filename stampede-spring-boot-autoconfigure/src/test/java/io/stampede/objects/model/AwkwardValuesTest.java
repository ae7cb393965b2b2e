package io.stampede.objects.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.StampedeSafe;
import io.stampede.fixture.Database;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.objects.codec.CodecException;
import io.stampede.objects.copy.CopyOnRead;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.objects.inspect.Difference;
import io.stampede.objects.inspect.HeapSize;
import io.stampede.objects.key.Keys;
import io.stampede.redis.codec.Fixtures;
import io.stampede.testing.Slow;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.time.Clock;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalDouble;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.util.ConcurrentReferenceHashMap;
import org.springframework.util.LinkedCaseInsensitiveMap;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** One list of awkward values goes through copies, the codec, keys, sizes and digests, which must all agree on it. */
@Slow
class AwkwardValuesTest extends FleetTest {

    private static final int CALLS = 4;

    /** Where a value is cached, and so how often two nodes load it. */
    private enum Held {
        IN_REDIS,
        IN_PROCESS,
        NOWHERE;

        int loads(int nodes) {
            return this == NOWHERE ? CALLS : this == IN_REDIS ? 1 : nodes;
        }
    }

    /** @param use what a caller sees in the value. It may also change the value, which no later caller may see. */
    private record Case<T>(String name, Held held, Supplier<T> value, Function<T, Object> use) {}

    static class Values {
        @Autowired
        Database database;

        @StampedeSafe(name = "values", ttl = "10m", key = "#key")
        Object of(String key, Supplier<?> value) {
            database.read(key);
            return value.get();
        }
    }

    static final class Counter {
        int count;

        int next() {
            return ++count;
        }
    }

    static final class Statuses {
        static final Status BLOCKED = new Status(1);

        private Statuses() {}

        record Account(Status status) {}

        static final class Status {
            final int code;

            Status(int code) {
                this.code = code;
            }
        }
    }

    /** Nothing leads from the classes of these constants to this class. */
    static final class Defaults {
        static final Statuses.Status OPEN = new Statuses.Status(2);
        static final Counter GUEST = new Counter();

        private Defaults() {}
    }

    record Seat(Counter holder, int row) {}

    @Entity(name = "AwkwardOwner")
    static final class Owner {
        @Id
        long id;

        int visits;
    }

    static final class Setting {
        private static final Object UNSET = new Object();

        Object value = UNSET;
    }

    /** It has the name of a client, holds a resource, and has only operations. */
    static final class MessageTemplate {
        private final Clock clock = Clock.systemUTC();
        private final StringBuilder text = new StringBuilder();

        public void append(String more) {
            text.append(more);
        }

        public String render() {
            return text + " " + clock.getZone();
        }
    }

    /** Like a client, it keeps an executor and hides its state. */
    static final class Wallet {
        private final Executor executor = ForkJoinPool.commonPool();
        private int cents;

        public int deposit() {
            executor.execute(() -> {});
            return ++cents;
        }
    }

    private static <M extends Map<String, Boolean>> M withAdmin(M map) {
        map.put("admin", true);
        return map;
    }

    private static Set<String> setOver(Map<String, Boolean> map) {
        Set<String> set = Collections.newSetFromMap(map);
        set.add("admin");
        return set;
    }

    private static NavigableMap<String, Boolean> anyCase() {
        return new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    }

    private static Case<Set<String>> roles(String name, Held held, Supplier<Set<String>> value) {
        return new Case<>(name, held, value, roles -> roles.contains("ADMIN"));
    }

    private static Case<Map<Object, String>> lookUp(String name, Held held, Object key) {
        return new Case<>(name, held, () -> new HashMap<>(Map.of(key, "rate")), map -> map.containsKey(key));
    }

    private static Case<Set<?>> entries(String name, Held held, Supplier<Map<String, Boolean>> map) {
        return new Case<>(
                name, held, () -> withAdmin(map.get()).entrySet(), set -> set.contains(Map.entry("ADMIN", true)));
    }

    @SuppressWarnings({"ReferenceEquality", "IdentityHashMapUsage"}) // programs do compare constants by identity
    private static List<Case<?>> cases() {
        Counter elsewhere = new Counter();
        return List.of(
                roles("set over a sorted map", Held.IN_PROCESS, () -> setOver(anyCase())),
                roles("set over a hash map", Held.IN_REDIS, () -> setOver(new ConcurrentHashMap<>())),
                roles("wrapped set", Held.IN_PROCESS, () -> Collections.unmodifiableSet(setOver(anyCase()))),
                roles(
                        "keys of a sorted map",
                        Held.IN_REDIS,
                        () -> withAdmin(anyCase()).keySet()),
                roles("keys of Map.of", Held.IN_REDIS, () -> Map.of("admin", 1).keySet()),
                roles(
                        "keys of a row",
                        Held.NOWHERE,
                        () -> withAdmin(new LinkedCaseInsensitiveMap<>()).keySet()),
                roles(
                        "keys by identity",
                        Held.NOWHERE,
                        () -> withAdmin(new IdentityHashMap<>()).keySet()),
                new Case<Map<String, Boolean>>(
                        "checked map",
                        Held.IN_PROCESS,
                        () -> Collections.checkedMap(withAdmin(anyCase()), String.class, Boolean.class),
                        map -> map.containsKey("ADMIN")),
                new Case<Map<String, Boolean>>(
                        "row whose keys were listed",
                        Held.IN_REDIS,
                        () -> {
                            Map<String, Boolean> row = withAdmin(new LinkedCaseInsensitiveMap<>());
                            assertThat(row.keySet()).hasSize(1);
                            return row;
                        },
                        row -> row.put("b", true) + " " + row.keySet() + row.get("ADMIN")),
                new Case<Queue<Integer>>(
                        "last in, first out",
                        Held.IN_PROCESS,
                        () -> Collections.asLifoQueue(new ArrayDeque<>(List.of(1, 2))),
                        queue -> queue.add(3) + " " + queue.poll()),
                new Case<List<Counter>>(
                        "synchronized list",
                        Held.IN_REDIS,
                        () -> Collections.synchronizedList(new ArrayList<>(List.of(new Counter()))),
                        list -> list.get(0).next() + " " + list.getClass()),
                new Case<List<CompletableFuture<Counter>>>(
                        "completed future",
                        Held.IN_PROCESS,
                        () -> List.of(CompletableFuture.completedFuture(new Counter())),
                        list -> list.get(0).join().next()),
                new Case<List<CompletableFuture<Counter>>>(
                        "pending future",
                        Held.NOWHERE,
                        () -> List.of(new CompletableFuture<>()),
                        list -> list.get(0).complete(new Counter())),
                new Case<SoftReference<Counter>>(
                        "soft reference",
                        Held.IN_PROCESS,
                        () -> new SoftReference<>(new Counter()),
                        reference -> reference.get().next()),
                new Case<WeakReference<Counter>>(
                        "weak reference to another's object",
                        Held.NOWHERE,
                        () -> new WeakReference<>(elsewhere),
                        reference -> reference.get() == elsewhere),
                new Case<Map.Entry<Counter, WeakReference<Counter>>>(
                        "weak reference to a part",
                        Held.IN_PROCESS,
                        () -> {
                            Counter part = new Counter();
                            return Map.entry(part, new WeakReference<>(part));
                        },
                        pair -> pair.getKey().next() + " "
                                + pair.getValue().get().next()),
                new Case<Map<String, Counter>>(
                        "reference map",
                        Held.IN_PROCESS,
                        () -> {
                            Map<String, Counter> map = new ConcurrentReferenceHashMap<>();
                            map.put("a", new Counter());
                            return map;
                        },
                        map -> map.get("a").next() + " " + (map.put("b", new Counter()) == null)),
                new Case<ObjectNode>(
                        "JSON tree",
                        Held.IN_REDIS,
                        () -> (ObjectNode)
                                JsonMapper.shared().readTree("{\"a\": [1, 2.5, true, null, \"b\", \"\", {}]}"),
                        tree -> tree.withArray("a").add(3).toString()),
                new Case<Statuses.Account>(
                        "constant of an enclosing class",
                        Held.IN_PROCESS,
                        () -> new Statuses.Account(Statuses.BLOCKED),
                        account -> account.status() == Statuses.BLOCKED),
                new Case<Statuses.Status>(
                        "look-alike of a constant",
                        Held.IN_REDIS,
                        () -> new Statuses.Status(1),
                        status -> status.code + " " + (status == Statuses.BLOCKED)),
                lookUp("immutable constant as a key", Held.IN_PROCESS, Defaults.OPEN),
                lookUp("mutable constant as a key", Held.NOWHERE, Defaults.GUEST),
                lookUp("mutable constant inside a key", Held.NOWHERE, new Seat(Defaults.GUEST, 1)),
                lookUp("mutable key with equals", Held.IN_REDIS, new ArrayList<>(List.of(1))),
                new Case<Map<Counter, String>>(
                        "mutable constant as the only key",
                        Held.NOWHERE,
                        () -> Collections.singletonMap(Defaults.GUEST, "rate"),
                        map -> map.containsKey(Defaults.GUEST)),
                new Case<Set<Statuses.Status>>(
                        "immutable constant in a set",
                        Held.IN_PROCESS,
                        () -> new HashSet<>(Set.of(Defaults.OPEN)),
                        set -> set.contains(Defaults.OPEN)),
                new Case<Set<Counter>>(
                        "set of beans without equals",
                        Held.IN_REDIS,
                        () -> new HashSet<>(Set.of(new Counter())),
                        set -> set.iterator().next().next()),
                new Case<Map<Owner, String>>(
                        "entity without equals as a key",
                        Held.IN_REDIS,
                        () -> new HashMap<>(Map.of(new Owner(), "rate")),
                        map -> ++map.keySet().iterator().next().visits),
                entries("entries of a map that ignores case", Held.NOWHERE, AwkwardValuesTest::anyCase),
                entries(
                        "entries of a part of such a map",
                        Held.NOWHERE,
                        () -> anyCase().headMap("z")),
                entries("entries in natural order", Held.IN_REDIS, TreeMap::new),
                new Case<BlockingQueue<Integer>>(
                        "bounded queue",
                        Held.IN_PROCESS,
                        () -> new ArrayBlockingQueue<>(2, true, List.of(1)),
                        queue -> queue.offer(2) + " " + queue.offer(3) + " " + queue),
                new Case<Setting>("marker", Held.IN_PROCESS, Setting::new, setting -> setting.value == Setting.UNSET),
                new Case<MessageTemplate>("named like a client", Held.IN_PROCESS, MessageTemplate::new, template -> {
                    template.append("a");
                    return template.render();
                }),
                new Case<Wallet>("built like a client", Held.IN_PROCESS, Wallet::new, Wallet::deposit),
                new Case<OptionalDouble>("optional", Held.IN_REDIS, () -> OptionalDouble.of(2), number -> number),
                new Case<List<Integer>>(
                        "list with null",
                        Held.IN_REDIS,
                        () -> Stream.of(1, null).toList(),
                        list -> list.indexOf(null)));
    }

    private final SoftAssertions softly = new SoftAssertions();

    @Test
    void aMissALocalHitAndARedisHitAgree() {
        List<Node> local = List.of(app(Mode.LOCAL, Values.class).start());
        List<Node> fleet = app(Mode.LEASE, Values.class).start(2);

        for (Case<?> each : cases()) {
            check(each, local);
            check(each, fleet);
        }

        softly.assertAll();
    }

    @SuppressWarnings("unchecked") // each key has one supplier
    private <T> void check(Case<T> each, List<Node> nodes) {
        String name = each.name + " on " + nodes.size() + " nodes";
        int before = database.loads();
        for (int call = 0; call < CALLS; call++) {
            T fresh = each.value.get();
            Object got = nodes.get(call % nodes.size()).bean(Values.class).of(each.name, each.value);

            softly.assertThat(Keys.orUnusable(got)).as("key of %s", name).isEqualTo(Keys.orUnusable(fresh));
            softly.assertThat(Difference.between(fresh, got, part -> false).differing())
                    .as("digest of %s", name)
                    .isEmpty();
            // A view's stand-in is another class, with nodes of another size.
            softly.assertThat(sizeOf(got)).as("size of %s", name).isBetween(sizeOf(fresh) / 2, sizeOf(fresh) * 2 + 256);
            softly.assertThatCode(() -> assertThat(each.use.apply((T) got)).isEqualTo(each.use.apply(fresh)))
                    .as(name)
                    .doesNotThrowAnyException();
        }
        softly.assertThat(database.loads() - before).as("loads of %s", name).isEqualTo(each.held.loads(nodes.size()));
    }

    private static long sizeOf(Object value) {
        return HeapSize.of(value, Long.MAX_VALUE, part -> false);
    }

    @Test
    void aSynchronizedListIsCapturedInAStateThatItHad() throws CodecException {
        List<Integer> numbers = IntStream.range(0, 200).boxed().toList();
        List<Integer> list = Collections.synchronizedList(new ArrayList<>(numbers));
        Object value = List.of(Collections.unmodifiableList(list));
        ValueCopier copier = new ValueCopier();
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> rotating = CompletableFuture.runAsync(() -> {
            while (!done.get()) {
                synchronized (list) {
                    list.add(list.remove(0));
                }
                Thread.onSpinWait();
            }
        });
        try {
            for (int i = 0; i < 500; i++) {
                for (Object hit : List.of(CopyOnRead.open(copier.snapshot(value).content()), Fixtures.copy(value))) {
                    assertThat(Set.<Object>copyOf((List<?>) ((List<?>) hit).get(0)))
                            .hasSameSizeAs(numbers);
                }
            }
        } finally {
            done.set(true);
            rotating.join();
        }
    }

    @Test
    void aBlockingQueueIsCapturedInAStateThatItHad() {
        BlockingQueue<Integer> queue = new ArrayBlockingQueue<>(8, false, List.of(0, 1, 2, 3));
        ValueCopier copier = new ValueCopier();
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> advancing = CompletableFuture.runAsync(() -> {
            for (int next = 4; !done.get(); next++) {
                queue.add(next);
                queue.remove();
            }
        });
        try {
            for (int i = 0; i < 2000; i++) {
                Object[] hit =
                        ((Queue<?>) CopyOnRead.open(copier.snapshot(queue).content())).toArray();
                assertThat(hit).hasSizeBetween(4, 5).doesNotContainNull();
                assertThat((int) hit[hit.length - 1] - (int) hit[0]).isEqualTo(hit.length - 1);
            }
        } finally {
            done.set(true);
            advancing.join();
        }
    }
}
