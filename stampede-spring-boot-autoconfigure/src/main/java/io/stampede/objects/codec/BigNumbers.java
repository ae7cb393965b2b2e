package io.stampede.objects.codec;

import java.math.BigDecimal;
import java.math.BigInteger;

/**
 * Writes and reads {@link BigInteger} and {@link BigDecimal}. Their size is limited, because a few stored bytes such as
 * {@code 1E+999999999} would otherwise keep the application's arithmetic busy for minutes.
 */
final class BigNumbers {

    private static final int MAX_BYTES = 10_000;
    private static final int MAX_SCALE = 10_000;

    private BigNumbers() {}

    static void writeInteger(ByteWriter out, BigInteger number) {
        byte[] bytes = requireFewDigits(number).toByteArray();
        out.writeVarInt(bytes.length);
        for (byte each : bytes) {
            out.writeByte(each);
        }
    }

    static BigInteger readInteger(ByteReader in) {
        byte[] bytes = in.readBytes();
        if (bytes.length == 0) {
            throw new UnsupportedValueException("a number has no digits");
        }
        return requireFewDigits(new BigInteger(bytes));
    }

    static void writeDecimal(ByteWriter out, BigDecimal number) {
        BigInteger digits = requireFewDigits(number.unscaledValue()); // first, as precision() is slow for huge numbers
        out.writeVarInt(requireSmallScale(number.scale()));
        out.writeVarInt(number.precision());
        writeInteger(out, digits);
    }

    static BigDecimal readDecimal(ByteReader in) {
        int scale = requireSmallScale(in.readVarInt());
        in.readVarInt(); // the format includes the precision, although it follows from the digits
        BigInteger digits = readInteger(in);
        // A decimal that is made from a BigInteger keeps it, and so takes over twice the memory.
        return digits.bitLength() < Long.SIZE
                ? BigDecimal.valueOf(digits.longValue(), scale)
                : new BigDecimal(digits, scale);
    }

    private static BigInteger requireFewDigits(BigInteger number) {
        if (number.abs().bitLength() > MAX_BYTES * Byte.SIZE) {
            throw new UnsupportedValueException("a number has more than " + MAX_BYTES + " bytes of digits");
        }
        return number;
    }

    private static int requireSmallScale(int scale) {
        if (scale < -MAX_SCALE || scale > MAX_SCALE) {
            throw new UnsupportedValueException(
                    "the scale of a BigDecimal is not between -" + MAX_SCALE + " and " + MAX_SCALE);
        }
        return scale;
    }
}
