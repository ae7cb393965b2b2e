package io.stampede.objects.key;

import java.util.Arrays;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A key that stands for a text, and equals every other that stands for the same text.
 *
 * <p>Joining a text such as {@code [42,"tea"]} would take longer than the rest of a hit. So the key keeps the values
 * apart from the literal text around them. Its hash code is made of the text's <em>words</em> alone: the numbers, the
 * contents of strings, and names such as {@code null} or that of an enum's constant. A key that was parsed from an
 * eviction message is one literal with no values. It finds the same words in that, and so has the same hash code.
 */
final class TextKey {

    private static final Object[] NO_VALUES = {};
    private static final int UUID_LENGTH = "UUID(\"\")".length() + 36;

    /** Each word multiplies the hash code by this. It is large, so that pairs of small numbers do not collide. */
    private static final int MULTIPLIER = 0x9E3779B9;

    /** What so many words multiply it by. No finished key has more words than characters. */
    private static final int[] POWERS = IntStream.iterate(1, power -> MULTIPLIER * power)
            .limit(Keys.LONGEST_TEXT + 1)
            .toArray();

    /** The text before each value, and after the last. If there are more values, the last but one is repeated. */
    private final String[] literals;

    /** Each is a {@code TextKey}, or an immutable value that is one word. */
    private final @Nullable Object[] values;

    private final int hash;
    private final int words;
    private final int maxLength;

    private TextKey(String[] literals, @Nullable Object[] values, int hash, int words, int maxLength) {
        this.literals = literals;
        this.values = values;
        this.hash = hash;
        this.words = words;
        this.maxLength = maxLength;
    }

    /** The key of a text that is already joined. */
    static TextKey of(String text) {
        int hash = 0;
        int words = 0;
        int start = 0;
        long number = 0;
        for (int at = 0; at <= text.length(); at++) {
            char next = at < text.length() ? text.charAt(at) : ',';
            if (isDigit(next)) {
                number = 10 * number + (next - '0');
                continue;
            }
            switch (next) {
                case '"' -> {
                    int end = Quotes.end(text, at);
                    hash = MULTIPLIER * hash + text.substring(at + 1, end).hashCode();
                    words++;
                    at = end;
                }
                case ',', ':', ']', '}', ')' -> {
                    if (at > start) {
                        hash = MULTIPLIER * hash + hashOfWord(text, start, at, number);
                        words++;
                    }
                }
                case '.', '=', '[', '{', '(' -> {} // They follow the name of a class or a field, which is no word.
                default -> {
                    continue;
                }
            }
            start = at + 1;
            number = 0;
        }
        return new TextKey(new String[] {text}, NO_VALUES, hash, words, text.length());
    }

    private static int hashOfWord(String text, int start, int end, long digits) {
        if (text.charAt(start) == '-') {
            return Long.hashCode(-digits);
        }
        return isDigit(text.charAt(start))
                ? Long.hashCode(digits)
                : text.substring(start, end).hashCode();
    }

    private static boolean isDigit(char character) {
        return character >= '0' && character <= '9';
    }

    /**
     * The key of these values between these literals, which must have no words. It takes over the array, and replaces
     * each value that could change with its key.
     *
     * @param literalsLength the length that the literals have in the whole text
     * @param depth the number of objects around the values
     * @return null if {@link FlatKeys} does not apply to one of the values, or the text is too long for it
     */
    static @Nullable TextKey of(String[] literals, int literalsLength, @Nullable Object[] values, int depth) {
        int hash = 0;
        int words = values.length;
        int length = literalsLength;
        for (int i = 0; i < values.length && length <= FlatKeys.LONGEST_TEXT; i++) {
            Object value = values[i];
            if (value instanceof Long || value instanceof Integer) {
                long number = value instanceof Long wide ? wide : ((Integer) value).longValue();
                hash = MULTIPLIER * hash + Long.hashCode(number);
                // A bit makes less than 5/16 of a digit.
                length += 1 + ((5 * (Long.SIZE - Long.numberOfLeadingZeros(number))) >> 4);
            } else if (value instanceof String text && Quotes.fitsPlainly(text, FlatKeys.LONGEST_TEXT)) {
                hash = MULTIPLIER * hash + text.hashCode();
                length += text.length() + 2;
            } else if (value instanceof Enum<?> constant) {
                int lengthOfText = FlatKeys.lengthOf(constant);
                if (lengthOfText == 0) {
                    return null;
                }
                hash = MULTIPLIER * hash + constant.name().hashCode();
                length += lengthOfText;
            } else if (value == null || value instanceof Boolean) {
                hash = MULTIPLIER * hash + String.valueOf(value).hashCode();
                length += "false".length();
            } else if (value instanceof UUID) {
                hash = MULTIPLIER * hash + value.toString().hashCode();
                length += UUID_LENGTH;
            } else {
                TextKey part = FlatKeys.ofPart(value, depth);
                if (part == null) {
                    return null;
                }
                hash = POWERS[Math.min(part.words, Keys.LONGEST_TEXT)] * hash + part.hash;
                words += part.words - 1;
                length += part.maxLength;
                values[i] = part;
            }
        }
        return length > FlatKeys.LONGEST_TEXT ? null : new TextKey(literals, values, hash, words, length);
    }

    /** The text is no longer than this. */
    int maxLength() {
        return maxLength;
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
        StringBuilder text = new StringBuilder(maxLength);
        appendTo(text);
        return text.toString();
    }

    private void appendTo(StringBuilder text) {
        for (int i = 0; i < values.length; i++) {
            text.append(literals[Math.min(i, literals.length - 2)]);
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
}
