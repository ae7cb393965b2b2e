package io.stampede.objects.codec;

import static io.stampede.redis.codec.Fixtures.ANY;
import static io.stampede.redis.codec.Fixtures.MAX_BYTES;
import static io.stampede.redis.codec.Fixtures.copy;
import static io.stampede.redis.codec.Fixtures.product;
import static io.stampede.redis.codec.Fixtures.sealed;

import io.stampede.redis.codec.Fixtures;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.springframework.util.ClassUtils;

/** Feeds hostile bytes with valid checksums to a codec, and prints how each ended. Run by {@link SmallHeapTest}. */
final class SmallHeapMain {

    private static final int ARRAY_LIST = tagOf(new ArrayList<>());
    private static final int HASH_SET = tagOf(new HashSet<>());

    private SmallHeapMain() {}

    public static void main(String[] arguments) throws Exception {
        System.out.println("hibernate: " + ClassUtils.isPresent("org.hibernate.Hibernate", null));
        report("oversized", sealed(new byte[MAX_BYTES + 1]));
        report("deep", framed(out -> repeat(100_000, () -> container(out, ARRAY_LIST, 1))));
        report("inflated", framed(out -> container(out, ARRAY_LIST, Integer.MAX_VALUE)));
        report("inflated at every level", framed(out -> {
            repeat(300, () -> container(out, ARRAY_LIST, 500_000));
            repeat(500_000, () -> out.writeByte(0));
        }));
        report("a million empty sets", framed(out -> {
            container(out, ARRAY_LIST, 1000);
            repeat(1000, () -> {
                container(out, ARRAY_LIST, 1000);
                repeat(1000, () -> container(out, HASH_SET, 0));
            });
        }));
        report("doubling key", keyedBy(doubling()));
        report("colliding keys", collidingKeys());
        List<Object> itself = new ArrayList<>();
        itself.add(itself);
        report("key in itself", keyedBy(itself));
        report("URL key", keyedBy(URI.create("file:/a").toURL()));
        System.out.println("mutations that raised an Error: " + mutateEveryKind());
        System.out.println("still works: " + product(1).equals(copy(product(1))));
        System.out.println("other threads: "
                + Thread.getAllStackTraces().keySet().stream()
                        .filter(thread -> !thread.isDaemon())
                        .skip(1)
                        .count());
    }

    private static void report(String name, byte[] bytes) {
        try {
            ANY.decode(bytes);
            System.out.println(name + ": read");
        } catch (CodecException e) {
            System.out.println(name + ": " + e.getMessage().replace("The stored value cannot be read: ", ""));
        }
    }

    private static int mutateEveryKind() throws Exception {
        Random random = new Random(11);
        int errors = 0;
        for (Object value : Fixtures.builtIns()) {
            byte[] bytes = ANY.encode(value).bytes();
            for (int i = 0; i < 300; i++) {
                try {
                    ANY.decode(Mutations.mutate(bytes, random));
                } catch (CodecException e) {
                    errors += e.getCause() instanceof Error ? 1 : 0;
                }
            }
        }
        return errors;
    }

    /** Sixty small lists whose hash code takes 2^60 steps. */
    private static Object doubling() {
        Object value = "a";
        for (int i = 0; i < 60; i++) {
            value = List.of(value, value);
        }
        return value;
    }

    private static byte[] collidingKeys() throws CodecException {
        return asSet(IntStream.range(0, 20_000)
                .<Object>mapToObj(i -> List.of(i, -31 * i))
                .toList());
    }

    private static byte[] keyedBy(Object key) throws CodecException {
        return asSet(List.of(key));
    }

    /** The bytes of a set that nobody had to hash: those of a list, with the tag changed. */
    private static byte[] asSet(List<Object> keys) throws CodecException {
        byte[] bytes = ANY.encode(new ArrayList<>(keys)).bytes();
        bytes[15] = (byte) HASH_SET;
        return sealed(bytes);
    }

    private static byte[] framed(Consumer<ByteWriter> body) throws CodecException {
        ByteWriter out = new ByteWriter();
        byte[] header = ANY.encode(null).bytes();
        IntStream.range(0, 15).forEach(i -> out.writeByte(header[i]));
        body.accept(out);
        return sealed(out.toByteArray());
    }

    private static void container(ByteWriter out, int tag, int length) {
        out.writeVarInt(tag);
        out.writeVarInt(BuiltIns.NULL);
        out.writeVarInt(length);
    }

    private static void repeat(int times, Runnable action) {
        IntStream.range(0, times).forEach(i -> action.run());
    }

    private static int tagOf(Object value) {
        return BuiltIns.tagOf(value);
    }
}
