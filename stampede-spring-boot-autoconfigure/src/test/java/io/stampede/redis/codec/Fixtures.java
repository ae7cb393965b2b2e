package io.stampede.redis.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.objects.codec.Codec;
import io.stampede.objects.codec.CodecException;
import io.stampede.objects.codec.Codecs;
import java.io.IOException;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.AbstractMap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.Currency;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.GregorianCalendar;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.Set;
import java.util.Stack;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.Vector;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.LinkedCaseInsensitiveMap;

/**
 * Value classes and shorthands for the tests of the codec. The golden bytes hold the full names and the fields of these
 * classes, so they must stay in this package.
 */
public final class Fixtures {

    public static final int MAX_BYTES = 8 << 20;
    public static final Codecs CODECS =
            new Codecs(Fixtures.class.getClassLoader(), List.of("io.stampede"), MAX_BYTES, () -> value -> false);
    public static final Codec ANY = CODECS.of(Object.class);

    private Fixtures() {}

    @SuppressWarnings("unchecked")
    public static <T> T copy(T value) throws CodecException {
        return (T) ANY.decode(ANY.encode(value).bytes());
    }

    public static Type generic(Class<?> raw, Class<?>... arguments) {
        return ResolvableType.forClassWithGenerics(raw, arguments).getType();
    }

    /** Gives changed bytes a valid checksum. */
    public static byte[] sealed(byte[] bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 5, bytes.length - 5);
        return ByteBuffer.wrap(bytes).putInt(1, (int) crc.getValue()).array();
    }

    public enum Size {
        SMALL,
        LARGE {
            @Override
            public String toString() {
                return "L";
            }
        }
    }

    public record Product(long id, String name, BigDecimal price, Size size) {}

    public record Box<T>(T content) {}

    public sealed interface Payment permits Card, Cash {}

    public record Card(String number) implements Payment {}

    public record Cash(int cents) implements Payment {}

    public static class Animal {
        public final String name;

        public Animal(String name) {
            this.name = name;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Animal animal && Objects.equals(name, animal.name);
        }

        @Override
        public int hashCode() {
            return Objects.hashCode(name);
        }
    }

    public static final class Dog extends Animal {
        public int tricks;

        public Dog(String name, int tricks) {
            super(name);
            this.tricks = tricks;
        }
    }

    /** Its hash code needs a field that is read after its friends. */
    public static final class Person {
        public final Set<Person> friends = new HashSet<>();
        public final List<String> names;

        public Person(String name) {
            this.names = List.of(name);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Person person && names.equals(person.names);
        }

        @Override
        public int hashCode() {
            return names.hashCode();
        }
    }

    public static Product product(long id) {
        return new Product(id, "kettle", new BigDecimal("19.90"), Size.LARGE);
    }

    /** One value of every built-in kind. Leave the list as it is: the golden tests go by position. */
    @SuppressWarnings({"JdkObsolete", "JavaUtilDate", "UnnecessaryStringBuilder"})
    public static List<Object> builtIns() throws IOException {
        ZonedDateTime overlap = ZonedDateTime.of(2024, 10, 27, 2, 30, 0, 5, ZoneId.of("Europe/Berlin"));
        TreeMap<String, Integer> sorted = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        sorted.put("a", 1);
        TreeSet<Integer> descending = new TreeSet<>(Comparator.reverseOrder());
        descending.addAll(List.of(1, 2));
        Stack<Integer> stack = new Stack<>();
        stack.push(1);
        Set<Integer> concurrent = ConcurrentHashMap.newKeySet();
        concurrent.add(1);
        Properties properties = new Properties();
        properties.setProperty("a", "b");
        Map<String, Object> row = new LinkedCaseInsensitiveMap<>(Locale.ROOT);
        row.put("ID", 1L);
        return List.of(
                "",
                "héllo \ud800 世界",
                "a string that is long enough to be shared",
                true,
                (byte) -1,
                (short) 300,
                'é',
                -70_000,
                Long.MIN_VALUE,
                1.5f,
                Double.NaN,
                BigInteger.TEN.pow(30),
                new BigDecimal("-1.50"),
                new UUID(1, -2),
                Currency.getInstance("EUR"),
                OptionalInt.of(1),
                OptionalLong.empty(),
                OptionalDouble.of(2),
                Instant.MAX,
                LocalDate.MIN,
                LocalTime.NOON,
                Duration.ofSeconds(-3, 5),
                Period.of(1, -2, 3),
                Year.of(-5),
                YearMonth.of(2020, 2),
                MonthDay.of(2, 29),
                LocalDateTime.MAX,
                OffsetTime.MIN,
                overlap.toOffsetDateTime(),
                ZoneOffset.ofHours(2),
                ZoneId.of("UTC"),
                overlap,
                overlap.withLaterOffsetAtOverlap(),
                Locale.forLanguageTag("zh-Hant-TW-u-nu-thai"),
                new Locale("en_US"),
                URI.create("urn:a:b"),
                URI.create("file:/a").toURL(),
                StandardCharsets.UTF_8,
                new boolean[] {true, false},
                new byte[] {1, 2},
                new short[] {3},
                new char[] {'a'},
                new int[] {4, -5},
                new long[] {6},
                new float[] {7},
                new double[] {8},
                new Date(5),
                new java.sql.Date(86_400_000),
                new java.sql.Time(9),
                java.sql.Timestamp.from(Instant.ofEpochSecond(-5, 123_456_789)),
                BitSet.valueOf(new long[] {9}),
                new StringBuilder("a"),
                new AtomicBoolean(true),
                new AtomicInteger(2),
                new AtomicLong(3),
                TimeZone.getTimeZone("Europe/Paris"),
                GregorianCalendar.from(overlap),
                Comparator.naturalOrder(),
                DayOfWeek.MONDAY,
                new String[] {"a", null},
                new int[][] {{1}, {}},
                new ArrayList<>(List.of(1)),
                new LinkedList<>(List.of(1)),
                new ArrayDeque<>(List.of(1)),
                new Vector<>(List.of(1)),
                stack,
                new CopyOnWriteArrayList<>(List.of(1)),
                new ConcurrentLinkedQueue<>(List.of(1)),
                new HashSet<>(List.of(1)),
                new LinkedHashSet<>(List.of(2, 1)),
                concurrent,
                descending,
                new ConcurrentSkipListSet<>(descending),
                EnumSet.of(DayOfWeek.FRIDAY),
                new HashMap<>(sorted),
                new LinkedHashMap<>(sorted),
                new ConcurrentHashMap<>(sorted),
                sorted,
                new ConcurrentSkipListMap<>(sorted),
                new EnumMap<>(Map.of(DayOfWeek.FRIDAY, 1)),
                properties,
                row,
                Arrays.asList(1, null),
                Stream.of(1, null).toList(),
                List.of(),
                List.of(1),
                List.of(1, 2, 3),
                Set.of(1),
                Map.of("a", 1L),
                Collections.emptyList(),
                Collections.emptySet(),
                Collections.emptyMap(),
                Collections.singletonList(1),
                Collections.singleton(1),
                Collections.singletonMap(1, 2),
                Optional.of(Optional.empty()),
                new AbstractMap.SimpleEntry<>(1, null),
                new AbstractMap.SimpleImmutableEntry<>(1, 2),
                Map.entry(1, 2),
                Collections.unmodifiableNavigableSet(descending),
                Collections.synchronizedNavigableSet(descending),
                Collections.unmodifiableSortedSet(descending),
                Collections.synchronizedSortedSet(descending),
                Collections.unmodifiableSet(descending),
                Collections.synchronizedSet(descending),
                Collections.unmodifiableList(stack),
                Collections.synchronizedList(stack),
                Collections.unmodifiableCollection(stack),
                Collections.synchronizedCollection(stack),
                Collections.unmodifiableNavigableMap(sorted),
                Collections.synchronizedNavigableMap(sorted),
                Collections.unmodifiableSortedMap(sorted),
                Collections.synchronizedSortedMap(sorted),
                Collections.unmodifiableMap(sorted),
                Collections.synchronizedMap(sorted));
    }

    /** Equal and of the same class. The few JDK classes without an equals of their own are compared by their text. */
    public static void assertSame(Object actual, Object expected) {
        assertThat(actual).hasSameClassAs(expected);
        if (expected.getClass().isArray()
                || ClassUtils.getMethod(expected.getClass(), "equals", Object.class)
                                .getDeclaringClass()
                        != Object.class) {
            assertThat(actual).isEqualTo(expected);
        } else {
            assertThat(actual).hasToString(expected.toString());
        }
    }
}
