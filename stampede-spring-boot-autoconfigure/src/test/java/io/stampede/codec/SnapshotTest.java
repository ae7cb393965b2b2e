package io.stampede.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.redis.codec.Fixtures.Dog;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class SnapshotTest {

    private final Codecs codecs = new Codecs(getClass().getClassLoader(), List.of(), 16);

    @Test
    void everyCallerGetsTheirOwnCopyOfTheValueAsItWas() throws CodecException {
        Dog dog = new Dog("Rex", 1);

        Supplier<Object> copies = codecs.snapshot(dog);
        dog.tricks = 2;
        ((Dog) copies.get()).tricks = 3;

        assertThat(copies.get()).usingRecursiveComparison().isEqualTo(new Dog("Rex", 1));
    }

    @Test
    void nullIsCopied() throws CodecException {
        assertThat(codecs.snapshot(null).get()).isNull();
    }
}
