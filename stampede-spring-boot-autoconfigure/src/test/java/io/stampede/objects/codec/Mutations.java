package io.stampede.objects.codec;

import static io.stampede.redis.codec.Fixtures.sealed;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;

/** Damages stored bytes in ways that the checksum does not show. */
final class Mutations {

    private static final byte[] HUGE_LENGTH = {-1, -1, -1, -1, 7};

    private Mutations() {}

    static byte[] mutate(byte[] original, Random random) {
        byte[] bytes = original.clone();
        for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
            int at = random.nextInt(13, bytes.length);
            switch (random.nextInt(5)) {
                case 0 -> bytes[at] = (byte) random.nextInt();
                case 1 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
                case 2 -> bytes = Arrays.copyOf(bytes, at + 1);
                case 3 -> bytes = replace(bytes, at, HUGE_LENGTH);
                default ->
                    bytes = replace(
                            bytes, at, Arrays.copyOfRange(bytes, random.nextInt(13, bytes.length), bytes.length));
            }
        }
        return sealed(bytes);
    }

    /** Puts the insert in place of one byte. */
    private static byte[] replace(byte[] bytes, int at, byte[] insert) {
        return ByteBuffer.allocate(bytes.length - 1 + insert.length)
                .put(bytes, 0, at)
                .put(insert)
                .put(bytes, at + 1, bytes.length - at - 1)
                .array();
    }
}
