package io.stampede.objects.inspect;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Date;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import org.hibernate.collection.spi.PersistentSet;
import org.junit.jupiter.api.Test;

class DifferenceTest {

    /** It is equal by its id alone. */
    static class Order {
        final long id = 1;
        final Set<Line> lines = new HashSet<>();
        final Object lock = new ReentrantLock();
        String note = "none";

        Order(int... prices) {
            for (int price : prices) {
                lines.add(new Line(this, price));
            }
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Order order && order.id == id;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(id);
        }
    }

    /** It has no equals, so each set of lines has an order of its own. */
    static class Line {
        final Order order;
        final BigDecimal price;

        Line(Order order, int price) {
            this.order = order;
            this.price = BigDecimal.valueOf(price);
        }
    }

    record Holder(String name, Object content) {}

    private static Difference between(Object first, Object second) {
        return Difference.between(first, second, object -> false);
    }

    private static void assertSame(Object first, Object second) {
        assertThat(between(first, second).differing()).isEmpty();
        assertThat(between(first, second).complete()).isTrue();
    }

    @Test
    void beansWithCyclesAreComparedByTheirFieldsWhateverEqualsSays() {
        int[] prices = IntStream.range(0, 50).toArray();
        assertSame(new Order(prices), new Order(prices));

        Order noted = new Order(1, 3);
        noted.note = "urgent";
        Difference difference = between(new Order(1, 2), noted);
        assertThat(difference.differing()).containsExactlyInAnyOrder("note", "lines[].price");
        assertThat(difference.same()).contains("id", "lines");
        assertThat(between(new Order(1), new Order(1, 2)).differing()).contains("lines");
    }

    @Test
    void aNameNeverHoldsAKeyOfAMap() {
        Difference difference = between(
                new Holder("a", Map.of("ann@example.com", 1, "bob@example.com", 2)),
                new Holder("a", Map.of("ann@example.com", 2, "bob@example.com", 1)));

        assertThat(difference.differing()).containsExactly("content[]");
        assertThat(difference.same()).containsExactlyInAnyOrder("(the value)", "name", "content");
    }

    @Test
    @SuppressWarnings({"JavaUtilDate", "UnnecessaryStringBuilder"}) // the types under test
    void theJdksValuesAndWrappersCountByContent() {
        assertSame(Optional.of(new Date(5)), Optional.of(new Date(5)));
        assertSame(new byte[] {1}, new byte[] {1});
        assertSame(new StringBuilder("a"), new StringBuilder("a"));
        assertSame(Collections.unmodifiableList(new ArrayList<>(List.of(1))), List.of(1));
        assertSame(null, null);
        for (List<?> pair : List.of(
                List.of(Optional.of(0L), Optional.empty()),
                List.of(new byte[] {1}, new byte[] {2}),
                List.of(new Date(5), new Date(6)),
                List.of(0L, -1L),
                List.of("a", "b"))) {
            assertThat(between(pair.get(0), pair.get(1)).differing()).containsExactly("(the value)");
        }
    }

    @Test
    void whetherTwoFieldsShareAnObjectIsNoDifference() {
        Holder shared = new Holder("a", 1);
        assertSame(List.of(shared, shared), List.of(new Holder("a", 1), new Holder("a", 1)));
    }

    @Test
    void anotherOrderOfAListIsNeitherADifferenceNorTheSame() {
        Difference difference = between(List.of(1, 2), List.of(2, 1));

        assertThat(difference.differing()).isEmpty();
        assertThat(difference.complete()).isFalse();
    }

    @Test
    void theOrderOfAFetchedSetOfEntitiesIsNoDifference() {
        class Fetched extends PersistentSet<Integer> {
            private static final long serialVersionUID = 1;

            Fetched(Integer... elements) {
                set = new LinkedHashSet<>(List.of(elements));
                setInitialized();
            }
        }
        assertSame(new Fetched(1, 2), new Fetched(2, 1));
        assertThat(between(new Fetched(1, 2), new Fetched(1, 3)).differing()).containsExactly("[]");
    }

    /** Its transient fields are filled on first use, as in Guava's collections. */
    static class Label {
        transient String upperCase;
        transient int hash;
    }

    @Test
    void aTransientFieldThatOnlyOneValueHasFilledIsNoChange() {
        Label used = new Label();
        used.upperCase = "A";
        used.hash = 65;
        Label other = new Label();
        other.upperCase = "B";
        other.hash = 65;

        assertThat(between(used, new Label()).differing()).isEmpty();
        assertThat(between(used, new Label()).complete()).isFalse();
        assertThat(between(used, other).differing()).containsExactly("upperCase");
        assertSame(new Label(), new Label());
    }

    @Test
    void anApplicationsListIsNotAskedForItsElementsEvenBehindAView() {
        class Remote extends AbstractList<String> {
            @Override
            public String get(int index) {
                throw new AssertionError("fetched");
            }

            @Override
            public int size() {
                throw new AssertionError("fetched");
            }
        }
        assertSame(Collections.unmodifiableList(new Remote()), Collections.unmodifiableList(new Remote()));
    }

    @Test
    void ofAHugeOrDeepOrDenseValueOnlyTheUpperLevelsAreRead() {
        Holder deep = null;
        for (int i = 0; i < 100_000; i++) {
            deep = new Holder("link", deep);
        }
        List<List<Object>> dense = IntStream.range(0, 40)
                .<List<Object>>mapToObj(i -> new ArrayList<>())
                .toList();
        dense.forEach(each -> each.addAll(dense));

        for (Object large : List.of(Collections.nCopies(5_000_000, "x"), deep, dense)) {
            Difference difference = between(new Holder("a", large), new Holder("b", large));
            assertThat(difference.differing()).containsExactly("name");
            assertThat(difference.complete()).isFalse();
            assertThat(difference.parts()).isLessThanOrEqualTo(100_000);
        }
    }
}
