package io.stampede.objects.copy;

import static io.stampede.objects.copy.Copies.COPIER;
import static io.stampede.objects.copy.Copies.copies;
import static io.stampede.objects.copy.Copies.copy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.stampede.objects.copy.Copies.Box;
import io.stampede.objects.copy.Copies.EntityBox;
import io.stampede.objects.copy.Copies.Named;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.text.SimpleDateFormat;
import java.time.DayOfWeek;
import java.util.AbstractMap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.GregorianCalendar;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Hashtable;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.Vector;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@SuppressWarnings({"JdkObsolete", "JavaUtilDate"}) // applications do return the old classes
class JdkValuesTest {

    static final class Tags extends ArrayList<Named> {
        int added;

        Tags(Collection<Named> names) {
            names.forEach(this::add);
        }

        @Override
        public boolean add(Named name) {
            added++;
            return super.add(name);
        }
    }

    static Stream<Function<List<Named>, Object>> containers() {
        return Stream.of(
                ArrayList::new,
                LinkedList::new,
                ArrayDeque::new,
                Vector::new,
                PriorityQueue::new,
                HashSet::new,
                LinkedHashSet::new,
                TreeSet::new,
                CopyOnWriteArrayList::new,
                LinkedBlockingQueue::new,
                Tags::new,
                List::copyOf,
                Set::copyOf,
                Collections::unmodifiableList,
                Collections::synchronizedList,
                Collections::unmodifiableCollection,
                names -> names.stream().toList(),
                names -> Arrays.asList(names.toArray()),
                names -> Collections.nCopies(2, names.get(0)),
                names -> Collections.singleton(names.get(0)),
                names -> Collections.checkedList(names, Named.class),
                names -> Collections.unmodifiableSortedSet(new TreeSet<>(names)),
                names -> new TreeSet<>(names).descendingSet(),
                names -> new HashMap<>(byName(names)),
                names -> new Hashtable<>(byName(names.subList(0, 1))),
                names -> new TreeMap<>(byName(names)),
                names -> new TreeMap<>(byName(names)).headMap(names.get(1)),
                names -> new WeakHashMap<>(Map.of("a", names.get(0))),
                names -> new ConcurrentHashMap<>(byName(names)),
                names -> new ConcurrentHashMap<>(byName(names)).keySet(),
                names -> new ConcurrentSkipListMap<>(byName(names)),
                names -> new EnumMap<>(Map.of(DayOfWeek.MONDAY, names.get(0))),
                names -> Map.copyOf(byName(names)),
                names -> Collections.unmodifiableMap(byName(names)),
                names -> Collections.synchronizedMap(byName(names)),
                names -> Map.entry("a", names.get(0)),
                names -> new AbstractMap.SimpleEntry<>("a", names.get(0)),
                names -> Optional.of(names.get(0)),
                names -> new AtomicReference<>(names.get(0)));
    }

    private static Map<Named, Named> byName(List<Named> names) {
        return names.stream().collect(Collectors.toMap(name -> name, name -> name));
    }

    @ParameterizedTest
    @MethodSource("containers")
    void aContainerKeepsItsClassAndHoldsCopies(Function<List<Named>, Object> container) {
        List<Named> names = new ArrayList<>(List.of(new Named("a"), new Named("b"), new Named("c")));
        Object original = container.apply(names);
        String before = original.toString();
        Supplier<Object> copies = copies(COPIER, original);

        names.forEach(name -> name.name = "changed");

        assertThat(copies.get()).hasSameClassAs(original).hasToString(before).isNotSameAs(copies.get());
    }

    @Test
    void aViewBecomesAPlainCollection() {
        TreeMap<String, Named> map = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        map.put("a", new Named("x"));

        assertThat(copy(map.keySet()).contains("A")).isTrue();
        assertThat(copy(map.values())).containsExactly(new Named("x")).first().isNotSameAs(map.get("a"));
        assertThat(copy(new TreeMap<>(Map.copyOf(map)).entrySet())).containsExactly(Map.entry("a", new Named("x")));
        assertThat(copy(new ArrayList<>(List.of(1, 2, 3)).subList(1, 3))).containsExactly(2, 3);
    }

    @Test
    void comparatorsAccessOrderAndDefaultsAreKept() {
        Comparator<Named> backwards =
                Comparator.comparing((Named named) -> named.name).reversed();
        PriorityQueue<Named> queue = new PriorityQueue<>(backwards);
        queue.addAll(List.of(new Named("a"), new Named("b")));
        Map<String, Integer> recent = new LinkedHashMap<>(4, 0.75f, true);
        recent.put("a", 1);
        recent.put("b", 2);
        Properties defaults = new Properties();
        defaults.setProperty("a", "1");

        assertThat(copy(queue).comparator()).isSameAs(backwards);
        assertThat(copy(queue).poll()).isEqualTo(new Named("b"));
        Map<String, Integer> copy = copy(recent);
        assertThat(copy.get("a")).isEqualTo(1);
        assertThat(copy.keySet()).containsExactly("b", "a");
        assertThat(copy(new Properties(defaults)).getProperty("a")).isEqualTo("1");
        assertThat(copy(Stream.of(new Box(1), null).toList())).containsNull();
    }

    @Test
    void aSubclassOfACollectionKeepsItsOwnFields() {
        assertThat(copy(new Tags(List.of(new Named("a")))).added).isEqualTo(1);
    }

    @Test
    @SuppressWarnings("IdentityHashMapUsage") // it is one of several kinds of map
    void aTableFindsKeysThatAreEqualOnlyToThemselves() {
        Map<Box, Integer> keys = Map.of(new EntityBox(1), 1, new EntityBox(2), 2, new EntityBox(3), 3);
        for (Map<Box, Integer> table :
                List.of(keys, new HashMap<>(keys), new Hashtable<>(keys), new IdentityHashMap<>(keys))) {
            Map<Box, Integer> copy = copy(table);

            assertThat(copy.keySet())
                    .hasSize(3)
                    .noneMatch(keys::containsKey)
                    .allMatch(key -> key.content.equals(copy.get(key)));
        }
    }

    @Test
    @SuppressWarnings("IdentityHashMapUsage") // it is one of several kinds of map
    void aMapIsRefusedIfItsCopyWouldNotFindAnOriginalKey() {
        Map<Box, Integer> keys = Map.of(new Box(1), 1);

        assertThat(List.of(keys, new Hashtable<>(keys), new IdentityHashMap<>(Map.of(new Named("a"), 1))))
                .allSatisfy(map -> assertThat(COPIER.snapshot(map).refusal()).contains("as a key"));
    }

    @SuppressWarnings("UnnecessaryStringBuilder") // it is the value
    static Stream<Object> mutableValues() {
        LongAdder adder = new LongAdder();
        adder.add(3);
        return Stream.of(
                new Date(5),
                Timestamp.valueOf("2020-01-01 00:00:00.123456789"),
                new GregorianCalendar(2020, 1, 1),
                BitSet.valueOf(new long[] {5}),
                new StringBuilder("text"),
                new AtomicInteger(3),
                new AtomicLong(4),
                adder,
                EnumSet.of(DayOfWeek.MONDAY),
                IntStream.of(1, 2).summaryStatistics(),
                new SimpleDateFormat("yyyy", Locale.ROOT),
                ByteBuffer.wrap(new byte[] {1, 2}).position(1));
    }

    @ParameterizedTest
    @MethodSource("mutableValues")
    void aMutableValueIsCopied(Object value) {
        assertThat(copy(value)).isNotSameAs(value).hasSameClassAs(value).hasToString(value.toString());
    }

    @Test
    void arraysAreCopiedAtEveryLevel() {
        int[][] original = {{1, 2}, {3}};
        Supplier<int[][]> copies = copies(COPIER, original);

        original[0][0] = 9;
        copies.get()[1][0] = 9;

        assertThat(copies.get()).isDeepEqualTo(new int[][] {{1, 2}, {3}});
    }

    static final class Rejected extends RuntimeException {
        final transient Box detail = new Box("why");

        Rejected(Throwable cause) {
            super("rejected", cause);
        }
    }

    @Test
    void anExceptionKeepsItsMessageCauseTraceAndFields() {
        Rejected original = new Rejected(new SQLException("broken", "42000", 7));
        original.addSuppressed(catchThrowable(() -> new Box(null).content.toString()));

        Rejected copy = copy(original);

        assertThat(copy).isNotSameAs(original).hasMessage("rejected");
        assertThat(copy.getStackTrace()).isEqualTo(original.getStackTrace());
        assertThat(((SQLException) copy.getCause()).getSQLState()).isEqualTo("42000");
        assertThat(copy.getSuppressed()[0]).hasMessage(original.getSuppressed()[0].getMessage());
        assertThat(copy.detail)
                .isNotSameAs(original.detail)
                .extracting(box -> box.content)
                .isEqualTo("why");
    }
}
