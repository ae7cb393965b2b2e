package io.stampede.objects.key;

import java.util.Arrays;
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

    /** The text before each value, and after the last. */
    private final String[] literals;

    /** Each is a {@code Long}, an {@code Integer}, a {@code String} that needs no escapes, or a {@code TextKey}. */
    private final Object[] values;

    private final int hash;

    TextKey(String text) {
        this(new String[] {text}, NO_VALUES, text.hashCode());
    }

    private TextKey(String[] literals, Object[] values, int hash) {
        this.literals = literals;
        this.values = values;
        this.hash = hash;
    }

    /**
     * The key of these values between these literals, or null if one of the values has parts of its own or the text
     * would be too long. The key takes over the array of values.
     */
    @SuppressWarnings("NullAway") // the loop replaces every null in the array
    static @Nullable TextKey of(String[] literals, @Nullable Object[] values) {
        Hasher hasher = new Hasher();
        for (int i = 0; i < values.length; i++) {
            hasher.add(literals[i]);
            Object value = values[i];
            if (value instanceof Long || value instanceof Integer) {
                hasher.add(((Number) value).longValue());
            } else if (value instanceof String text && Quotes.fitsPlainly(text, Keys.LONGEST_TEXT)) {
                hasher.add("\"");
                hasher.add(text);
                hasher.add("\"");
            } else {
                String leaf = KeyWriter.leaf(value);
                if (leaf == null) {
                    return null;
                }
                hasher.add(leaf);
                values[i] = new TextKey(leaf);
            }
        }
        hasher.add(literals[values.length]);
        return hasher.length > Keys.LONGEST_TEXT ? null : new TextKey(literals, values, hasher.hash);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TextKey key
                && hash == key.hash
                && ((Arrays.equals(literals, key.literals) && Arrays.equals(values, key.values))
                        || toString().equals(key.toString()));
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
        StringBuilder text = new StringBuilder(literals[0]);
        for (int i = 0; i < values.length; i++) {
            text.append(Keys.print(values[i])).append(literals[i + 1]);
        }
        return text.toString();
    }

    /** Follows the length and the hash code of a text. The hash code is right only while the text is not too long. */
    private static final class Hasher {
        private int hash;
        private int length;

        void add(String text) {
            add(text.hashCode(), text.length());
        }

        void add(long number) {
            int digitsHash = 0;
            int digits = 0;
            long rest = number;
            do {
                digitsHash += ('0' + Math.abs((int) (rest % 10))) * POWERS[digits++];
                rest /= 10;
            } while (rest != 0);
            if (number < 0) {
                add("-");
            }
            add(digitsHash, digits);
        }

        private void add(int addedHash, int addedLength) {
            hash = hash * POWERS[Math.min(addedLength, Keys.LONGEST_TEXT)] + addedHash;
            length += addedLength;
        }
    }
}
