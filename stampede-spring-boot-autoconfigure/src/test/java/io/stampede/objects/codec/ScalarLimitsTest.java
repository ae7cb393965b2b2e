package io.stampede.objects.codec;

import static io.stampede.redis.codec.Fixtures.ANY;
import static io.stampede.redis.codec.Fixtures.copy;
import static io.stampede.redis.codec.Fixtures.sealed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class ScalarLimitsTest {

    private static final BigInteger TOO_LARGE = BigInteger.ONE.shiftLeft(80_000);

    @Test
    void numbersAtTheLimitsAreStored() throws CodecException {
        BigInteger largest = TOO_LARGE.subtract(BigInteger.ONE);
        List<Number> numbers =
                List.of(largest, largest.negate(), new BigDecimal(largest, 10_000), new BigDecimal(largest, -10_000));

        assertThat(copy(numbers)).isEqualTo(numbers);
    }

    @Test
    void decimalsAroundTheRangeOfALongComeBack() throws CodecException {
        for (long end : new long[] {Long.MIN_VALUE, Long.MAX_VALUE}) {
            for (int step = -1; step <= 1; step++) {
                BigDecimal number = new BigDecimal(BigInteger.valueOf(end).add(BigInteger.valueOf(step)), 2);

                assertThat(copy(number)).isEqualTo(number);
            }
        }
    }

    @Test
    void numbersBeyondTheLimitsAreNotWritten() {
        for (Number number : List.of(TOO_LARGE, TOO_LARGE.negate(), new BigDecimal(TOO_LARGE))) {
            assertThatThrownBy(() -> ANY.encode(number)).hasMessageContaining("10000 bytes of digits");
        }
        for (int scale : new int[] {10_001, -10_001, Integer.MIN_VALUE}) {
            assertThatThrownBy(() -> ANY.encode(BigDecimal.valueOf(1, scale))).hasMessageContaining("scale");
        }
    }

    @Test
    void numbersBeyondTheLimitsAreNotRead() {
        String varInt10001 = "914e";

        assertUnreadable(BigInteger.ONE, varInt10001 + "01" + "00".repeat(10_000), "10000 bytes of digits");
        assertUnreadable(BigDecimal.ONE, varInt10001 + "010101", "scale");
        assertUnreadable(BigInteger.ONE, "00", "no digits");
    }

    @Test
    void aLengthBeyondTheEndIsRefused() {
        for (Object kind : List.of("", BigInteger.ONE, new boolean[0], new byte[0], new long[0], new BitSet())) {
            assertUnreadable(kind, "f8ffffff07", "exceeds the bytes that are left");
            assertUnreadable(kind, "f8ffffff0f", "exceeds the bytes that are left");
        }
        assertUnreadable("", "fdffffffffffffffff", "exceeds the bytes that are left");
    }

    @Test
    void malformedScalarsAreRefused() {
        assertUnreadable(new int[0], "0300000000", "middle of an element");
        assertUnreadable("", "0561", "middle of an element");
        assertUnreadable("", "0661", "unknown encoding");
        assertUnreadable(1, "ffffffff1f", "more than 32 bits");
        assertUnreadable(1L, "010000", "middle of a value");
    }

    /** Decodes the given bytes behind a valid header and the tag of the example's class. */
    private static void assertUnreadable(Object example, String hex, String reason) {
        byte[] body = HexFormat.of().parseHex(hex);

        assertThatThrownBy(() -> ANY.decode(sealed(ByteBuffer.allocate(16 + body.length)
                        .put(ANY.encode(example).bytes(), 0, 16)
                        .put(body)
                        .array())))
                .isInstanceOf(CodecException.class)
                .hasMessageContaining(reason);
    }
}
