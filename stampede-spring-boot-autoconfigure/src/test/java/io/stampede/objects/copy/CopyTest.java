package io.stampede.objects.copy;

import static io.stampede.objects.copy.Copies.COPIER;
import static io.stampede.objects.copy.Copies.copies;
import static io.stampede.objects.copy.Copies.copy;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.objects.copy.Copies.Box;
import io.stampede.objects.copy.Copies.Named;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.StringReader;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.InputStreamResource;

class CopyTest {

    record Price(BigDecimal amount, List<String> tags, Optional<LocalDate> until) {}

    static final class Account {
        static int constructed;

        final List<String> roles = new ArrayList<>();
        transient String password;
        long balance;
        Object extra;

        Account() {
            constructed++;
        }
    }

    @Test
    void aDeeplyImmutableValueIsShared() {
        Object value = Map.of("a", new Price(BigDecimal.TEN, List.of("x"), Optional.of(LocalDate.EPOCH)));

        assertThat(COPIER.snapshot(value).content()).isSameAs(value);
    }

    @Test
    void neitherTheOriginalNorACopyChangesLaterCopies() {
        Account original = new Account();
        original.roles.add("user");
        original.password = "secret";
        original.balance = 7;
        int constructed = Account.constructed;
        Supplier<Account> copies = copies(COPIER, original);

        for (Account changed : List.of(original, copies.get())) {
            changed.roles.clear();
            changed.password = "";
            changed.balance = 0;
        }

        Account copy = copies.get();
        assertThat(copy.roles).containsExactly("user");
        assertThat(copy.password).isEqualTo("secret");
        assertThat(copy.balance).isEqualTo(7);
        assertThat(Account.constructed).isEqualTo(constructed);
    }

    @Test
    void copiesShareTheImmutablePartsOnly() {
        Price immutable = new Price(BigDecimal.ONE, List.of("x"), Optional.empty());
        Price mutable = new Price(BigDecimal.ONE, new ArrayList<>(List.of("x")), Optional.empty());

        List<Price> copy = copy(List.of(immutable, mutable));

        assertThat(copy.get(0)).isSameAs(immutable);
        assertThat(copy.get(1)).isEqualTo(mutable);
        assertThat(copy.get(1).tags()).isNotSameAs(mutable.tags());
    }

    @Test
    void sharedAndCyclicReferencesAreKept() {
        Box shared = new Box("x");
        Box root = new Box(null);
        root.content = List.of(shared, shared, Optional.of(root));

        Box copy = copy(root);

        List<?> parts = (List<?>) copy.content;
        assertThat(parts.get(0)).isSameAs(parts.get(1)).isNotSameAs(shared);
        assertThat(((Optional<?>) parts.get(2)).orElseThrow()).isSameAs(copy);
    }

    static final class Member {
        List<String> name;
        Set<Member> friends = new HashSet<>();

        @Override
        public boolean equals(Object other) {
            return other instanceof Member member && name.equals(member.name);
        }

        @Override
        public int hashCode() {
            return name.hashCode();
        }
    }

    @Test
    void aSetInACycleFindsItsElements() {
        Member ann = new Member();
        Member bob = new Member();
        ann.name = Arrays.asList("Ann");
        bob.name = Arrays.asList("Bob");
        ann.friends.add(bob);
        bob.friends.add(ann);

        Member copy = copy(ann);

        Member friend = copy.friends.iterator().next();
        assertThat(friend.friends.contains(copy)).isTrue();
        assertThat(friend.friends.iterator().next()).isSameAs(copy);
    }

    record Team(List<Box> members) {
        Team {
            members = new ArrayList<>(members);
        }
    }

    @Test
    void aRecordThatCopiesItsComponentsIsCopiedEvenInACycle() {
        Box member = new Box(null);
        Team team = new Team(List.of(member));
        member.content = team;

        Team copy = copy(team);

        assertThat(copy.members()).singleElement().isNotSameAs(member);
        assertThat(copy.members().get(0).content).isSameAs(copy);
    }

    record Cents(long amount, List<String> notes) {
        Cents {
            amount *= 100;
        }
    }

    record Stamped(List<String> notes) {
        Stamped {
            notes.add("seen");
        }
    }

    record Reversed(List<Named> names) {
        Reversed {
            names = new ArrayList<>(names);
            Collections.reverse(names);
        }
    }

    @Test
    void aRecordWhoseConstructorChangesItsComponentsIsRefused() {
        for (Object value : List.of(
                new Cents(1, new ArrayList<>()),
                new Stamped(new ArrayList<>()),
                new Reversed(List.of(new Named("a"), new Named("b"))))) {
            assertThat(COPIER.snapshot(value).refusal())
                    .contains(value.getClass().getName(), "changes its components");
        }
        assertThat(copy(new Cents(1, List.of())).amount()).isEqualTo(100);
    }

    @Test
    void aVeryDeepChainIsCopied() {
        Box head = new Box("end");
        for (int i = 0; i < 50_000; i++) {
            head = new Box(head);
        }

        int length = 0;
        for (Object link = copy(head); link instanceof Box box; link = box.content) {
            length++;
        }

        assertThat(length).isEqualTo(50_001);
    }

    @Test
    void aKeyWhoseHashCodeOverflowsTheStackIsRefused() {
        List<Object> key = new ArrayList<>();
        Set<Object> set = new HashSet<>(Set.of(key));
        key.add(key);

        assertThat(COPIER.snapshot(set).refusal()).contains("StackOverflowError");
    }

    record Download(InputStream content) implements AutoCloseable {
        @Override
        public void close() {}
    }

    @Test
    void whatCanBeUsedOnlyOnceIsRefusedAtAnyDepthAndEvenIfItIsToBeShared() {
        InputStream stream = new ByteArrayInputStream(new byte[1]);
        Supplier<InputStream> capturing = () -> stream;
        for (Object once : List.of(
                stream,
                Stream.of(1),
                List.of(1).iterator(),
                new StringReader(""),
                capturing,
                new Download(stream),
                new InputStreamResource(stream))) {
            Object value = Map.of("a", new Box(new AtomicReference<>(new Object[] {once})));

            assertThat(COPIER.snapshot(value).refusal()).contains("only once");
            assertThat(COPIER.share(value).refusal()).contains("only once");
            assertThat(COPIER.share(value).content()).isNull();
        }
    }

    @Test
    void whatIsMutableAndOutOfReachIsRefusedUnlessItIsToBeShared() {
        Box value = new Box(new StringJoiner(","));

        assertThat(COPIER.snapshot(value).refusal()).contains("java.util.StringJoiner");
        assertThat(COPIER.share(value).content()).isSameAs(value);
    }

    @Test
    void valuesOfTheSameClassesShareOneSetOfThem() {
        CopyOnRead first = (CopyOnRead) COPIER.snapshot(new Box(new Named("a"))).content();
        CopyOnRead second =
                (CopyOnRead) COPIER.snapshot(new Box(new Named("b"))).content();

        assertThat(first.classes())
                .containsExactlyInAnyOrder(Box.class, Named.class)
                .isSameAs(second.classes());
        assertThat(COPIER.classesIn(new Box(new Named("c")))).isEqualTo(first.classes());
    }
}
