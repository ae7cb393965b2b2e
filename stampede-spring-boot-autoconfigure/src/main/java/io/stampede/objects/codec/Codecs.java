package io.stampede.objects.codec;

import java.lang.reflect.Type;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Makes the codecs of one application. Safe for use by many threads. */
public final class Codecs {

    private final AllowList allowList;
    private final Supplier<Predicate<Object>> beans;
    private final int maxValueBytes;

    /**
     * @param loader resolves the classes that stored bytes name
     * @param allowedPackages whose classes may be stored, with those of their subpackages
     * @param maxValueBytes the most that a codec decodes
     * @param beans gives, for each value, the test of whether an object is a bean, which is never stored
     */
    public Codecs(
            ClassLoader loader,
            Collection<String> allowedPackages,
            int maxValueBytes,
            Supplier<Predicate<Object>> beans) {
        this.beans = beans;
        this.allowList = new AllowList(loader, allowedPackages);
        this.maxValueBytes = maxValueBytes;
        warmUp();
    }

    /** Loads the built-in codecs at start-up, so that the application's first cached call does not wait for that. */
    private static void warmUp() {
        ClassTable none = new ClassTable(List.of(), type -> {});
        GraphWriter writer = new GraphWriter(none, value -> false);
        writer.write(List.of("warm", 1L, Set.of(Instant.EPOCH)));
        byte[] bytes = writer.bytes().toByteArray();
        GraphReader.verifyRoundTrip(writer, bytes, 0, none, DecodeLimits.forBytes(bytes.length));
    }

    /** The default codec for a declared type. Each cache needs its own, since a codec trusts what it has encoded. */
    public Codec of(Type valueType) {
        return new GraphCodec(
                new DeclaredType(valueType), new TrustedClasses(allowList, TrustedClasses.LIMIT), beans, maxValueBytes);
    }

    /**
     * A codec that leaves the bytes of every value but null to the application's serializer. It takes the serializer's
     * two methods as functions, so that this package works without Spring Data Redis.
     *
     * @param serializerClass is part of the {@link Codec#variant()}, so no serializer is given another one's bytes
     */
    public Codec of(
            Type valueType,
            Class<?> serializerClass,
            Function<Object, byte[]> serialize,
            Function<byte[], @Nullable Object> deserialize) {
        String name = ClassUtils.getUserClass(serializerClass).getName();
        return new SerializerCodec(new DeclaredType(valueType), name, serialize, deserialize, maxValueBytes);
    }
}
