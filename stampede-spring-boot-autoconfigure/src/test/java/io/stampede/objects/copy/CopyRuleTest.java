package io.stampede.objects.copy;

import static io.stampede.objects.copy.Copies.copies;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.objects.copy.Copies.Box;
import java.io.StringReader;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class CopyRuleTest {

    /** Stands for a relation that is not fetched. */
    record Lazy(String name) {}

    /** Stands for a proxy whose target is fetched. */
    record Wrapper(Object target) {}

    record Replaced(String name, Object owner, int siblings) {}

    /** The rule does not concern this class. */
    record Holder(Object content) {}

    static final class Entity {
        Object relation;
        final List<Box> siblings = new ArrayList<>(List.of(new Box(1)));
        Object session = new StringReader("");
    }

    /** Stands for an entity. */
    interface Managed {}

    /** Hibernate writes even final fields, such as those of a Kotlin {@code val}. */
    static final class Country implements Managed {
        final String name;

        Country(String name) {
            this.name = name;
        }
    }

    static final class Loan implements Managed, AutoCloseable {
        final List<String> payments = new ArrayList<>();

        @Override
        public void close() {
            payments.add("last");
        }
    }

    private int asked;
    private int replaced;

    private final CopyRule rule = new CopyRule() {
        @Override
        public boolean concerns(Class<?> type) {
            return type != Holder.class;
        }

        @Override
        public Function<Object, Object> replacement(Object object) {
            asked++;
            return object instanceof Lazy lazy
                    ? owner -> {
                        replaced++;
                        return new Replaced(
                                lazy.name(), owner, owner instanceof Entity entity ? entity.siblings.size() : -1);
                    }
                    : null;
        }

        @Override
        public Object unwrap(Object object) {
            return object instanceof Wrapper wrapper ? wrapper.target() : object;
        }

        @Override
        public boolean forbidsSharing(Class<?> type) {
            return Managed.class.isAssignableFrom(type);
        }

        @Override
        public boolean skips(Field field) {
            return field.getName().equals("session");
        }
    };
    private final ValueCopier copier = new ValueCopier(() -> List.of(rule), () -> object -> false);

    @Test
    void eachCopyGetsAReplacementOnceItsOwnerIsComplete() {
        Entity entity = new Entity();
        entity.relation = new Lazy("lines");
        Supplier<Set<Entity>> copies = copies(copier, new HashSet<>(Set.of(entity)));
        int askedAtSnapshot = asked;
        assertThat(replaced).isZero();

        Entity first = copies.get().iterator().next();
        Entity second = copies.get().iterator().next();

        assertThat(first.relation).isEqualTo(new Replaced("lines", first, 1));
        assertThat(second.relation).isEqualTo(new Replaced("lines", second, 1));
        assertThat(first.session).isNull();
        assertThat(replaced).isEqualTo(2);
        assertThat(asked).isEqualTo(askedAtSnapshot);
    }

    @Test
    void eachRecordOfAClassIsSharedOrCopiedByWhatItHolds() {
        List<Holder> holders = List.of(new Holder("text"), new Holder(new Box(1)), new Holder(new Lazy("a")));

        List<Holder> copy = copies(copier, holders).get();

        assertThat(copy.get(0)).isSameAs(holders.get(0));
        assertThat(copy.get(1).content()).isNotSameAs(holders.get(1).content());
        assertThat(copy.get(2).content()).isInstanceOf(Replaced.class);
        assertThat(copier.classesIn(new Box(holders.get(0)))).containsExactlyInAnyOrder(Box.class, Holder.class);
    }

    @Test
    void aRuleIsNotAskedAboutAClassThatItDoesNotConcern() {
        copier.snapshot(new Holder(new Holder(new Box(1))));

        assertThat(asked).isEqualTo(1);
    }

    @Test
    void aReplacementThatNoFieldHoldsHasNoOwner() {
        Replaced expected = new Replaced("a", null, -1);

        assertThat(copies(copier, (Object) new Lazy("a")).get()).isEqualTo(expected);
        assertThat(copies(copier, new Box(Set.of(new Lazy("a")))).get().content).isEqualTo(Set.of(expected));
    }

    @Test
    void anUnwrappedObjectIsTheSameAsOneThatIsHeldDirectly() {
        Box target = new Box("x");

        List<Object> copy = copies(copier, List.of(new Wrapper(target), target, new Wrapper("text")))
                .get();

        assertThat(copy.get(0)).isSameAs(copy.get(1)).isNotSameAs(target);
        assertThat(copy.get(2)).isEqualTo("text");
        assertThat(copier.classesIn(new Box(new Wrapper(new Lazy("a")))))
                .containsExactlyInAnyOrder(Box.class, Wrapper.class, Lazy.class);
    }

    @Test
    void whatARuleForbidsToShareIsCopiedEvenIfItLooksImmutableOrLive() {
        for (Object entity : List.of(new Country("Peru"), new Loan())) {
            assertThat(copies(copier, entity).get()).isNotSameAs(entity);
            assertThat(CopyOnRead.open(copier.share(entity).content())).isNotSameAs(entity);
        }
    }

    @Test
    void whatARuleForbidsToShareIsCopiedEvenInALambda() {
        Loan loan = new Loan();
        Supplier<List<String>> payments = () -> loan.payments;
        Supplier<Supplier<List<String>>> copies = copies(copier, payments);

        loan.close();
        copies.get().get().add("first");

        assertThat(copies.get().get()).isEmpty();
    }
}
