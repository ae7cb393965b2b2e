package io.stampede.redis.codec;

import io.stampede.redis.codec.Fixtures.Box;
import io.stampede.redis.codec.Fixtures.Dog;
import io.stampede.redis.codec.Fixtures.Person;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.io.File;
import java.math.BigDecimal;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Currency;
import java.util.Date;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.springframework.cache.interceptor.SimpleKey;

/** The values of {@code golden.txt}. Its lines hold these classes' full names and fields, so neither may change. */
@SuppressWarnings({"serial", "unused", "JavaUtilDate"}) // the fields are read by reflection
public final class Pinned {

    private Pinned() {}

    static class Base {
        private final String name = "base";
        final List<Integer> amounts = List.of(1);
        int count = 1;
    }

    /** It has a field of the same name as one in its superclass, and fields whose order by type is not that by name. */
    static final class Derived extends Base {
        private final String name = "derived";
        final Object anything = 'x';
        final BigDecimal price = BigDecimal.TEN;
        transient int unset;
    }

    record Unsorted(String z, int a, List<String> m) {}

    static final class Nothing {
        static final Nothing INSTANCE = new Nothing();
    }

    static final class Labels extends ArrayList<String> {
        String owner = "me";
    }

    static final class Settings extends LinkedHashMap<String, Integer> {
        final int version = 2;
    }

    static final class Repeated extends AbstractList<String> {
        private final String element = "a";

        @Override
        public String get(int index) {
            return element;
        }

        @Override
        public int size() {
            return 2;
        }
    }

    static class Customer {
        long id = 7;
        String name = "Ann";

        @Override
        public boolean equals(Object other) {
            return other instanceof Customer customer && id == customer.id;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(id);
        }
    }

    static final class Email {
        String address = "Ann@Example.org";
        private int hash;

        @Override
        public boolean equals(Object other) {
            return other instanceof Email email && address.equalsIgnoreCase(email.address);
        }

        @Override
        public int hashCode() {
            if (hash == 0) {
                hash = address.toLowerCase(Locale.ROOT).hashCode();
            }
            return hash;
        }
    }

    @Entity(name = "PinnedBook")
    static class Book {
        @Id
        Long id = 3L;

        String title = "Emma";

        @Override
        public boolean equals(Object other) {
            return other instanceof Book book && Objects.equals(id, book.id);
        }

        @Override
        public int hashCode() {
            return 1;
        }
    }

    /** Add to the end only: the lines go by position. */
    public static List<Object> values() {
        Labels labels = new Labels();
        labels.add("a");
        Settings settings = new Settings();
        settings.put("a", 1);
        Person person = new Person("Ann");
        person.friends.add(person);
        Box<List<Object>> loop = new Box<>(new ArrayList<>());
        loop.content().add(loop);
        TreeMap<String, Integer> anyCase = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        anyCase.putAll(Map.of("a", 1, "B", 2));
        return List.of(
                new Derived(),
                new Unsorted("z", 1, List.of("m")),
                Nothing.INSTANCE,
                labels,
                settings,
                new Repeated(),
                new Customer(),
                new Email(),
                new Book(),
                new Object[] {1, new Customer(), new Book()},
                new Box<>(Optional.of(new Customer())),
                new Dog("Rex", 3),
                person,
                loop,
                new Box<>(new Object()),
                anyCase,
                anyCase.keySet(),
                anyCase.values(),
                anyCase.headMap("b"),
                new LinkedHashMap<>(anyCase).entrySet(),
                new HashMap<>(anyCase).keySet(),
                new ArrayList<>(List.of(1, 2, 3)).subList(1, 3),
                List.of(1, 2, 3).subList(1, 3),
                Collections.nCopies(2, "a"),
                Collections.synchronizedList(new ArrayList<>(List.of(1))),
                Collections.unmodifiableSet(new LinkedHashSet<>(List.of(2, 1))),
                new TreeSet<>(List.of(2, 1)),
                Map.entry("a", 1),
                new SimpleKey(1, "a"),
                URI.create("HTTP://Example.org/a"),
                Instant.ofEpochSecond(5, 1),
                Duration.ofMinutes(90),
                new Date(5),
                Timestamp.from(Instant.ofEpochSecond(5, 1)),
                Currency.getInstance("EUR"),
                StandardCharsets.UTF_8,
                new File("a"),
                Pattern.compile("a+", Pattern.DOTALL),
                BitSet.valueOf(new long[] {9}),
                OptionalInt.of(1),
                String.class,
                0.1);
    }
}
