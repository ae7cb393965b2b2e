package io.stampede.objects.key;

import java.util.Arrays;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A key that stands for a text, and equals every other that stands for the same text.
 *
 * <p>Joining a text such as {@code [42,"tea"]} would take longer than the rest of a hit. So the key keeps the values
 * apart from the literal text around them, and works out from those pieces the hash code that the whole text has. A key
 * that was parsed from an eviction message is one literal with no values, and still has the same hash code.
 */
final class TextKey {

    private static final Object[] NO_VALUES = {};

    /** {@code (a + b).hashCode()} is {@code a.hashCode() * POWERS[b.length()] + b.hashCode()}. */
    private static final int[] POWERS = IntStream.iterate(1, power -> 31 * power)
            .limit(Keys.LONGEST_TEXT + 1)
            .toArray();

    /** The text before each value, and after the last. If there are more values, the last but one is repeated. */
    private final String[] literals;

    /** Each is a {@code TextKey}, or an immutable value that has no parts. */
    private final @Nullable Object[] values;

    /** It is right only if the text is no longer than {@link Keys#LONGEST_TEXT}, as that of every finished key is. */
    private final int hash;

    private final int length;

    TextKey(String text) {
        this(new String[] {text}, NO_VALUES, text.hashCode(), text.length());
    }

    private TextKey(String[] literals, @Nullable Object[] values, int hash, int length) {
        this.literals = literals;
        this.values = values;
        this.hash = hash;
        this.length = length;
    }

    /**
     * The key of these values between these literals. It takes over the array, and replaces each value that could change
     * with its key.
     *
     * @param depth the number of objects around the values
     * @return null if {@link FlatKeys} does not apply to one of the values, or the text is too long for it
     */
    static @Nullable TextKey of(String[] literals, @Nullable Object[] values, int depth) {
        Hasher hasher = new Hasher();
        for (int i = 0; i < values.length; i++) {
            hasher.add(literalBefore(i, literals));
            Object value = values[i];
            if (value instanceof Long number) {
                hasher.add(number.longValue());
            } else if (value instanceof Integer number) {
                hasher.add(number.longValue());
            } else if (value instanceof String text && Quotes.fitsPlainly(text, Keys.LONGEST_TEXT)) {
                hasher.add('"');
                hasher.add(text);
                hasher.add('"');
            } else if (value instanceof Enum<?> constant) {
                hasher.add(constant.getDeclaringClass().getName());
                hasher.add('.');
                hasher.add(constant.name());
            } else if (value == null || value instanceof Boolean) {
                hasher.add(String.valueOf(value));
            } else if (value instanceof UUID) {
                hasher.add(Keys.print(value));
            } else {
                TextKey part = FlatKeys.ofPart(value, depth);
                if (part == null) {
                    return null;
                }
                hasher.add(part.hash, part.length);
                values[i] = part;
            }
            if (hasher.length > FlatKeys.LONGEST_TEXT) {
                return null;
            }
        }
        hasher.add(literals[literals.length - 1]);
        return new TextKey(literals, values, hasher.hash, hasher.length);
    }

    private static String literalBefore(int position, String[] literals) {
        return literals[Math.min(position, literals.length - 2)];
    }

    int length() {
        return length;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TextKey key
                && hash == key.hash
                && (hasSamePieces(key) || toString().equals(key.toString()));
    }

    /** The commonest classes are named, because a call of {@code Object.equals} could not be inlined. */
    @SuppressWarnings("ReferenceEquality") // a shortcut before equals
    private boolean hasSamePieces(TextKey other) {
        if (values.length != other.values.length || !Arrays.equals(literals, other.literals)) {
            return false;
        }
        for (int i = 0; i < values.length; i++) {
            Object own = values[i];
            Object theirs = other.values[i];
            boolean same = own == theirs
                    || (own instanceof Long number
                            ? number.equals(theirs)
                            : own instanceof TextKey part
                                    ? theirs instanceof TextKey theirPart && part.hasSamePieces(theirPart)
                                    : own != null && own.equals(theirs));
            if (!same) {
                return false;
            }
        }
        return true;
    }

    @Override
    public int hashCode() {
        return hash;
    }

    @Override
    public String toString() {
        if (values.length == 0) {
            return literals[0];
        }
        StringBuilder text = new StringBuilder(length);
        appendTo(text);
        return text.toString();
    }

    private void appendTo(StringBuilder text) {
        for (int i = 0; i < values.length; i++) {
            text.append(literalBefore(i, literals));
            if (values[i] instanceof TextKey part) {
                part.appendTo(text);
            } else if (values[i] instanceof Long number) {
                text.append(number.longValue());
            } else {
                text.append(KeyWriter.leaf(values[i]));
            }
        }
        text.append(literals[literals.length - 1]);
    }

    /** Follows the length and the hash code of a text. The hash code is right only while the text is not too long. */
    private static final class Hasher {

        /** The hash codes of "000" to "999". */
        private static final int[] THREE_DIGITS = IntStream.range(1000, 2000)
                .map(number -> Integer.toString(number).substring(1).hashCode())
                .toArray();

        private int hash;
        private int length;

        void add(char character) {
            add(character, 1);
        }

        void add(String text) {
            add(text.hashCode(), text.length());
        }

        void add(long number) {
            if (number < 0) {
                add(Long.toString(number));
                return;
            }
            int digitsHash = 0;
            int digits = 0;
            long rest = number;
            for (; rest >= 1000; rest /= 1000, digits += 3) {
                digitsHash += THREE_DIGITS[(int) (rest % 1000)] * POWERS[digits];
            }
            int leadingZeros = rest >= 100 ? 0 : rest >= 10 ? 1 : 2;
            int hashOfZeros = (rest < 100 ? '0' * 31 * 31 : 0) + (rest < 10 ? '0' * 31 : 0);
            digitsHash += (THREE_DIGITS[(int) rest] - hashOfZeros) * POWERS[digits];
            add(digitsHash, digits + 3 - leadingZeros);
        }

        void add(int addedHash, int addedLength) {
            hash = hash * POWERS[Math.min(addedLength, Keys.LONGEST_TEXT)] + addedHash;
            length += addedLength;
        }
    }
}
