package io.stampede.objects.inspect;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.hibernate.collection.spi.PersistentBag;
import org.hibernate.collection.spi.PersistentSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.stereotype.Service;
import org.springframework.test.util.ReflectionTestUtils;

class HeapSizeTest {

    private static final int LARGE = 100_000;

    static final class Link {
        Object next;

        Link(Object next) {
            this.next = next;
        }
    }

    record Status(Object data) {
        static final Status BLOCKED = new Status(new byte[LARGE]);
    }

    @Service
    record Prices(Object data) {}

    record Client(Object data) implements AutoCloseable {
        @Override
        public void close() {}
    }

    static final class LazyList extends AbstractList<Object> {
        final byte[] data = new byte[LARGE];

        @Override
        public Object get(int index) {
            throw new AssertionError("fetched");
        }

        @Override
        public int size() {
            throw new AssertionError("fetched");
        }

        @Override
        public int hashCode() {
            throw new AssertionError("hashed");
        }

        @Override
        public boolean equals(Object other) {
            throw new AssertionError("compared");
        }
    }

    @SuppressWarnings("serial")
    static final class OwnMap extends HashMap<String, Object> {
        @Override
        public void forEach(BiConsumer<? super String, ? super Object> action) {
            throw new AssertionError("iterated");
        }

        @Override
        public Set<Map.Entry<String, Object>> entrySet() {
            throw new AssertionError("iterated");
        }
    }

    private static long size(Object value) {
        return HeapSize.of(value, Long.MAX_VALUE, part -> false);
    }

    private static Link chain(int links) {
        Link head = null;
        for (int i = 0; i < links; i++) {
            head = new Link(head);
        }
        return head;
    }

    @Test
    void aCycleCountsEachObjectOnce() {
        Link link = new Link(null);
        link.next = new Link(link);

        assertThat(size(link)).isEqualTo(size(chain(2)));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 50, 5000})
    void textsThatRepeatCountAboutOnceAndEqualOnesCountEach(int distinct) {
        Object[] texts = new Object[distinct];
        Arrays.setAll(texts, i -> "text " + i);
        Object[] repeated = new Object[LARGE];
        Arrays.setAll(repeated, i -> texts[i % distinct]);
        long exact = size(new Object[LARGE]) + 56L * distinct;
        assertThat(size(repeated)).isBetween(exact * 9 / 10, exact * 2);

        Arrays.setAll(repeated, i -> "text " + i % distinct);
        assertThat(size(repeated)).isGreaterThan(48L * LARGE);
    }

    @Test
    void oneCharacterBeyondLatin1DoublesAText() {
        assertThat(size("é".repeat(LARGE))).isBetween(1L * LARGE, LARGE + 100L);
        assertThat(size("é".repeat(LARGE) + "€")).isBetween(2L * LARGE, 2L * LARGE + 100);
    }

    @Test
    void aLongChainDoesNotOverflowTheStack() {
        assertThat(size(chain(LARGE))).isEqualTo(LARGE * size(chain(1)));
    }

    @Test
    void theWalkStopsJustPastTheCeiling() {
        assertThat(HeapSize.of(chain(LARGE), 1000, part -> false)).isBetween(1001L, 1100L);
    }

    @Test
    void whatTheWholeApplicationSharesIsNotCounted() {
        for (Object shared : List.of(
                String.class,
                Thread.State.NEW,
                Thread.currentThread(),
                getClass().getClassLoader(),
                Status.BLOCKED,
                new Prices(new byte[LARGE]),
                new Client(new byte[LARGE]))) {
            assertThat(size(new Link(shared))).as("%s", shared).isEqualTo(size(chain(1)));
        }
        assertThat(size(new Status(new byte[LARGE]))).isGreaterThan(LARGE);
    }

    @Test
    void theApplicationsCollectionsAreMeasuredWithoutCallingThem() {
        OwnMap map = new OwnMap();
        map.put("data", new byte[LARGE]);

        assertThat(size(map)).isGreaterThan(LARGE);
        assertThat(size(Collections.unmodifiableMap(map))).isGreaterThan(LARGE);
        assertThat(size(Collections.unmodifiableList(new LazyList()))).isGreaterThan(LARGE);
    }

    @Test
    void aHibernateCollectionCountsWhatItHasFetched() {
        PersistentSet<Object> fetched = new PersistentSet<>();
        ReflectionTestUtils.setField(fetched, "set", new HashSet<>(List.of("x".repeat(LARGE))));

        assertThat(size(fetched)).isGreaterThan(LARGE);
        assertThat(size(new PersistentBag<>())).isBetween(16L, 200L);
    }

    @Test
    void aBeanThatAValueRefersToIsNotCounted() {
        Object bean = new ArrayList<>(List.of(new byte[1_000_000]));

        assertThat(HeapSize.of(List.of(bean), Long.MAX_VALUE, part -> part == bean))
                .isLessThan(100);
    }
}
