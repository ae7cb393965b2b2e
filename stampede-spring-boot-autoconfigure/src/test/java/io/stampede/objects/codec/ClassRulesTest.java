package io.stampede.objects.codec;

import static io.stampede.redis.codec.Fixtures.ANY;
import static io.stampede.redis.codec.Fixtures.MAX_BYTES;
import static io.stampede.redis.codec.Fixtures.copy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.protobuf.Timestamp;
import io.stampede.redis.codec.Fixtures.Box;
import io.stampede.redis.codec.Fixtures.Card;
import java.io.Externalizable;
import java.io.ObjectInput;
import java.io.ObjectInputStream;
import java.io.ObjectOutput;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.data.domain.AbstractAggregateRoot;
import org.springframework.http.MediaType;
import org.springframework.stereotype.Service;

@SuppressWarnings({"serial", "unused"}) // the members are there to be found by reflection
class ClassRulesTest {

    static class Account {
        transient String password;
        transient double balance;

        Account(String password, double balance) {
            this.password = password;
            this.balance = balance;
        }
    }

    static final class Status {
        static final Status BLOCKED = new Status("blocked");
        final String name;

        Status(String name) {
            this.name = name;
        }
    }

    /** It has an equals method, but one that goes by identity. */
    static final class Suit {
        static final Suit HEARTS = new Suit();
        final int rank = 1;

        @Override
        public boolean equals(Object other) {
            return this == other;
        }

        @Override
        public int hashCode() {
            return rank;
        }
    }

    record Money(int cents) {
        static final Money ZERO = new Money(0);
    }

    record Interned(String name) implements Serializable {
        private Object readResolve() {
            return this;
        }
    }

    static class Replaced implements Serializable {
        Object writeReplace() {
            return "replaced";
        }
    }

    static final class Masked implements Serializable {
        private void writeObject(ObjectOutputStream out) {}
    }

    static final class Registered implements Serializable {
        private void readObject(ObjectInputStream in) {}
    }

    public static final class External implements Externalizable {
        public External() {}

        @Override
        public void writeExternal(ObjectOutput out) {}

        @Override
        public void readExternal(ObjectInput in) {}
    }

    static final class Heir extends Replaced {}

    @Service
    static final class Mailer {}

    @ConfigurationProperties("mail")
    record MailProperties(String apiKey) {}

    static final class Aggregate extends AbstractAggregateRoot<Aggregate> {
        int id = 7;
    }

    @SuppressWarnings("serial") // never serialized
    static final class Attributes extends HashMap<String, String> {
        transient String token = "secret";
    }

    static Stream<Arguments> refused() {
        return Stream.of(
                arguments(new Attributes(), "is transient"),
                arguments(new Account("secret", 0), "is transient"),
                arguments(new Account(null, -0.0), "is transient"),
                arguments(Status.BLOCKED, "a copy of the constant"),
                arguments(Suit.HEARTS, "a copy of the constant"),
                arguments(new Interned("a"), "would bypass"),
                arguments(new Heir(), "would bypass"),
                arguments(new Masked(), "would bypass"),
                arguments(new Registered(), "would bypass"),
                arguments(new External(), "would bypass"),
                arguments(new Mailer(), "live object"),
                arguments(new MailProperties("secret"), "live object"));
    }

    @ParameterizedTest
    @MethodSource("refused")
    void whatACopyWouldRevealOrBreakIsRefused(Object value, String reason) {
        assertThatThrownBy(() -> ANY.encode(new Box<>(List.of(value))))
                .hasMessageNotContaining("secret")
                .isInstanceOf(CodecException.class)
                .hasMessageContaining(reason);
    }

    @Test
    @SuppressWarnings("ReferenceEquality")
    void aBeanThatLooksLikeDataIsRefused() throws CodecException {
        Card bean = new Card("1");
        Codec codec = new Codecs(getClass().getClassLoader(), List.of(), MAX_BYTES, () -> value -> value == bean)
                .of(Box.class);

        assertThatThrownBy(() -> codec.encode(new Box<>(bean))).hasMessageContainingAll("Box.content", "bean");
        assertThat(codec.decode(codec.encode(new Box<>(new Card("1"))).bytes())).isEqualTo(new Box<>(bean));
    }

    @Test
    void whatComesBackRightIsStored() throws CodecException {
        assertThat(copy(new Account(null, 0)).password).isNull();
        assertThat(copy(new Status("open")).name).isEqualTo("open");
        assertThat(copy(Money.ZERO)).isEqualTo(Money.ZERO);
        assertThat(copy(new Aggregate()).id).isEqualTo(7);
    }

    static Stream<Object> libraryValues() {
        return Stream.of(
                MediaType.APPLICATION_JSON,
                MediaType.parseMediaType("text/plain;charset=UTF-8"),
                Timestamp.newBuilder().setSeconds(5).build(),
                Timestamp.getDefaultInstance());
    }

    @ParameterizedTest
    @MethodSource("libraryValues")
    void libraryValuesAreStoredDespiteTheirSerializationMethods(Object value) throws CodecException {
        assertThat(copy(value)).isEqualTo(value);
    }

    @Test
    void storedBytesCannotMakeAnObjectThatSerializesItself() {
        ByteWriter body = new ByteWriter();
        body.writeVarInt(BuiltIns.FIRST_CLASS);
        byte[] bytes = new Envelope(new DeclaredType(Object.class).variant("graph"), MAX_BYTES)
                .wrap(List.of(Interned.class), body.toByteArray());

        assertThatThrownBy(() -> ANY.decode(bytes)).hasMessageContaining("readResolve");
    }
}
