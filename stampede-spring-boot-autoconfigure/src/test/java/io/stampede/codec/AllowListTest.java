package io.stampede.codec;

import static io.stampede.redis.codec.Fixtures.MAX_BYTES;
import static io.stampede.redis.codec.Fixtures.generic;
import static io.stampede.redis.codec.Fixtures.product;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stampede.redis.codec.Fixtures.Box;
import io.stampede.redis.codec.Fixtures.Card;
import io.stampede.redis.codec.Fixtures.Cash;
import io.stampede.redis.codec.Fixtures.Payment;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;

class AllowListTest {

    @TempDir
    Path directory;

    private static Codecs allowing(String... packages) {
        return new Codecs(AllowListTest.class.getClassLoader(), List.of(packages), MAX_BYTES);
    }

    @Test
    void aClassOutsideIsNotWrittenAndTheMessageNamesTheFix() {
        Codec codec = allowing("io.stamp").of(Box.class);

        assertThatThrownBy(() -> codec.encode(new Box<>(new Card("1"))))
                .isInstanceOf(CodecException.class)
                .hasMessageContainingAll("Box.content", Card.class.getName(), "stampede.redis.allowed-packages");
    }

    @Test
    void whatTheDeclaredTypeLeadsToNeedsNoPackage() throws CodecException {
        Codec codec = allowing().of(generic(Page.class, Payment.class));
        Page<Payment> page = new PageImpl<>(List.of(new Card("1"), new Cash(2)), PageRequest.of(0, 2), 5);

        assertThat(codec.decode(codec.encode(page).bytes())).isEqualTo(page);
    }

    @Test
    void aPackageMayBeWrittenWithAWildcardOrSpaces() throws CodecException {
        Codec codec = allowing(" io.stampede.* ").of(Object.class);

        assertThat(codec.decode(codec.encode(product(1)).bytes())).isEqualTo(product(1));
    }

    @Test
    void allowingJavaOpensNoFurtherJdkClass() {
        assertThatThrownBy(() -> allowing("java").of(Object.class).encode(new Random(1)))
                .hasMessageContaining("java.util.Random is not one of the JDK's value types");
    }

    @Test
    void aClassOutsideIsNeverInitialisedOnRead() throws Exception {
        String marker = "stampede.test.gadget";
        String gadget = "class Gadget { static { System.setProperty(\"" + marker + "\", \"initialised\"); } }";
        try (Deployment writer = new Deployment(directory, "class Gadget {}");
                Deployment reader = new Deployment(directory, gadget)) {
            byte[] bytes = writer.codecs("shop")
                    .of(Object.class)
                    .encode(List.of(writer.make("Gadget")))
                    .bytes();

            assertThatThrownBy(() -> reader.codecs("sho").of(Object.class).decode(bytes))
                    .isInstanceOf(CodecException.class)
                    .hasMessageContaining("shop.Gadget is not on the allow-list");
            assertThat(System.getProperty(marker)).isNull();

            reader.codecs("shop").of(Object.class).decode(bytes);
            assertThat(System.getProperty(marker)).isEqualTo("initialised");
        } finally {
            System.clearProperty(marker);
        }
    }
}
