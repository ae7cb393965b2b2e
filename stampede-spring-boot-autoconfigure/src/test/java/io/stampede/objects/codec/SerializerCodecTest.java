package io.stampede.objects.codec;

import static io.stampede.redis.codec.Fixtures.CODECS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stampede.redis.codec.Fixtures.Animal;
import io.stampede.redis.codec.Fixtures.Product;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.data.redis.serializer.SerializationException;

class SerializerCodecTest {

    /** Fails on null, and reads whatever it is told to. */
    private static final class Fickle implements RedisSerializer<Object> {
        Object reads = "text";

        @Override
        public byte[] serialize(Object value) {
            return value.toString().getBytes(StandardCharsets.UTF_8);
        }

        @Override
        public Object deserialize(byte[] bytes) {
            if (reads instanceof RuntimeException failure) {
                throw failure;
            }
            return reads;
        }
    }

    private final Fickle fickle = new Fickle();

    @SuppressWarnings("unchecked")
    static Codec codec(Class<?> type, RedisSerializer<?> serializer) {
        RedisSerializer<Object> untyped = (RedisSerializer<Object>) serializer;
        return CODECS.of(type, serializer.getClass(), untyped::serialize, untyped::deserialize);
    }

    @Test
    void valuesGoThroughTheSerializerAndEmptyIsNotNull() throws CodecException {
        Codec codec = codec(String.class, RedisSerializer.string());

        assertThat(codec.encode("héllo").bytes()).endsWith("héllo".getBytes(StandardCharsets.UTF_8));
        assertThat(codec.decode(codec.encode("héllo").bytes())).isEqualTo("héllo");
        assertThat(codec.decode(codec.encode("").bytes())).isEqualTo("");
    }

    @Test
    void nullNeverReachesTheSerializer() throws CodecException {
        Codec codec = codec(String.class, fickle);

        assertThat(codec.decode(codec.encode(null).bytes())).isNull();
    }

    @Test
    void aWrongTypeANullOrAFailureIsRefusedOnReadAndOnWrite() throws CodecException {
        Codec codec = codec(String.class, fickle);
        byte[] bytes = codec.encode("text").bytes();

        for (Object reads : Arrays.<Object>asList(1, null, new SerializationException("no"))) {
            fickle.reads = reads;
            assertThatThrownBy(() -> codec.decode(bytes)).isInstanceOf(CodecException.class);
            assertThatThrownBy(() -> codec.encode("text")).isInstanceOf(CodecException.class);
        }
    }

    @Test
    void theVariantCoversSerializerAndType() {
        assertThat(Stream.of(
                                CODECS.of(Product.class),
                                codec(Product.class, fickle),
                                codec(Product.class, RedisSerializer.java()),
                                codec(Animal.class, fickle))
                        .map(Codec::variant))
                .doesNotHaveDuplicates();
    }
}
