package io.stampede.objects.codec;

import static io.stampede.redis.codec.Fixtures.MAX_BYTES;
import static io.stampede.redis.codec.Fixtures.generic;
import static io.stampede.redis.codec.Fixtures.product;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stampede.redis.codec.Fixtures;
import io.stampede.redis.codec.Fixtures.Box;
import io.stampede.redis.codec.Fixtures.Card;
import io.stampede.redis.codec.Fixtures.Cash;
import io.stampede.redis.codec.Fixtures.Payment;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.core.annotation.AnnotationAwareOrderComparator;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.security.core.userdetails.User;
import org.springframework.util.StopWatch;

class AllowListTest {

    @TempDir
    Path directory;

    private static Codecs allowing(String... packages) {
        return new Codecs(AllowListTest.class.getClassLoader(), List.of(packages), MAX_BYTES, () -> value -> false);
    }

    @Test
    void aClassOutsideThatLacksEqualsIsNotWrittenAndTheMessageNamesTheFix() {
        Codec codec = allowing("io.stamp").of(Box.class);

        assertThatThrownBy(() -> codec.encode(new Box<>(new StopWatch())))
                .hasMessageContainingAll("Box.content", StopWatch.class.getName(), "stampede.redis.allowed-packages")
                .isInstanceOf(CodecException.class);
    }

    @Test
    void aCodecReadsAClassOutsideOnlyOnceItHasWrittenOne() throws CodecException {
        Codecs node = allowing();
        Codec cache = node.of(Object.class);
        byte[] bytes = allowing().of(Object.class).encode(new Card("1")).bytes();
        assertThatThrownBy(() -> cache.decode(bytes)).hasMessageContaining("not on the allow-list");

        cache.encode(new Card("2"));

        assertThat(cache.decode(bytes)).isEqualTo(new Card("1"));
        assertThatThrownBy(() -> node.of(Object.class).decode(bytes)).hasMessageContaining("not on the allow-list");
    }

    @Test
    void aRefusedValueMakesNoClassTrusted() throws CodecException {
        Codec cache = allowing().of(Object.class);
        byte[] bytes = allowing().of(Object.class).encode(new Card("1")).bytes();

        assertThatThrownBy(() -> cache.encode(List.of(new Card("1"), new StopWatch())))
                .isInstanceOf(CodecException.class);

        assertThatThrownBy(() -> cache.decode(bytes)).hasMessageContaining("not on the allow-list");
    }

    @Test
    void pastTheLimitNewClassesAreRefusedAndOldOnesStayTrusted() throws CodecException {
        TrustedClasses one = new TrustedClasses(new AllowList(getClass().getClassLoader(), List.of()), 1);
        Codec cache = new GraphCodec(new DeclaredType(Object.class), one, () -> value -> false, MAX_BYTES);
        byte[] card = cache.encode(new Card("1")).bytes();

        assertThatThrownBy(() -> cache.encode(new Cash(1))).hasMessageContaining("past the 1 other classes");
        assertThat(cache.decode(card)).isEqualTo(new Card("1"));
    }

    @Test
    void clientsAndCredentialsAreNeverTrusted() {
        Codec cache = allowing().of(Object.class);

        assertThatThrownBy(() -> cache.encode(new User("ann", "secret", List.of())))
                .hasMessageContaining("credentials");
        assertThatThrownBy(() -> cache.encode(new Box<>(new JdbcTemplate()))).isInstanceOf(CodecException.class);
        assertThatThrownBy(() -> cache.encode(new Box<>(AnnotationAwareOrderComparator.INSTANCE)))
                .hasMessageContaining("no equals");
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

        assertThat(codec.decode(Fixtures.ANY.encode(product(1)).bytes())).isEqualTo(product(1));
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
