package io.stampede.objects.key;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Makes keys. A key is an immutable object, and two are equal exactly when they {@linkplain #print print} alike. Whole
 * numbers, UUIDs and short strings stand for themselves, so that the commonest keys cost a hit nothing.
 */
public final class Keys {

    /** Stands in for the key of every value that cannot be one. Nothing is stored under it, and no load of it is shared. */
    public static final Object UNUSABLE = TextKey.of("(unusable)");

    /** Longer texts are replaced by their digest. */
    static final int LONGEST_TEXT = 256;

    /** Short enough to stay under {@link #LONGEST_TEXT} even if every character needs an escape. */
    private static final int SURELY_SHORT = (LONGEST_TEXT - 2) / 6;

    private static final Pattern SCOPE = Pattern.compile("(" + Quotes.QUOTED + ")/(.+)", Pattern.DOTALL);
    private static final Pattern STRING = Pattern.compile(Quotes.QUOTED);

    private static final Pattern ID = Pattern.compile("UUID\\(\"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\"\\)");

    private record Scoped(String scope, Object key) {}

    private Keys() {}

    /**
     * The key that stands for a value's present content.
     *
     * @throws UnusableKeyException if the value cannot be a key
     */
    public static Object of(@Nullable Object value) {
        if (value instanceof Long || value instanceof UUID) {
            return value;
        }
        if (value instanceof Integer number) {
            return number.longValue();
        }
        if (value instanceof String text && (text.length() <= SURELY_SHORT || Quotes.fitsPlainly(text, LONGEST_TEXT))) {
            return text;
        }
        Object flat = FlatKeys.of(value);
        return flat != null ? flat : written(value);
    }

    /** The key of a text, which is a number if the text is one. */
    public static Object ofText(String text) {
        return isWholeNumber(text) ? unscoped(text) : of(text);
    }

    private static Object written(@Nullable Object value) {
        KeyWriter writer = new KeyWriter();
        return writer.keyOf(writer.text(value));
    }

    /** Like {@link #of}, but {@link #UNUSABLE} if the value cannot be a key. The listener then gets the reason. */
    public static Object orUnusable(@Nullable Object value, Consumer<String> listener) {
        try {
            return of(value);
        } catch (UnusableKeyException e) {
            listener.accept(String.valueOf(e.getMessage()));
            return UNUSABLE;
        }
    }

    /** Like {@link #of}, but {@link #UNUSABLE} if the value cannot be a key. */
    public static Object orUnusable(@Nullable Object value) {
        return orUnusable(value, reason -> {});
    }

    /** Whether this is {@link #UNUSABLE}, in any scope. */
    public static boolean isUnusable(Object key) {
        return UNUSABLE.equals(withoutScope(key));
    }

    public static Object scoped(@Nullable String scope, Object key) {
        return scope == null ? key : new Scoped(scope, key);
    }

    /** The key without its scope. */
    public static Object withoutScope(Object key) {
        return key instanceof Scoped scoped ? scoped.key : key;
    }

    /**
     * A key that can be printed and parsed in place of this one. An adopted cache in this process has the application's own
     * objects as keys, and those with one hash code get the same.
     */
    public static Object printable(Object key) {
        if (key instanceof Scoped scoped) {
            return new Scoped(scoped.scope, printable(scoped.key));
        }
        if (key instanceof Long || key instanceof UUID || key instanceof TextKey) {
            return key;
        }
        return of(key instanceof String ? key : key.hashCode());
    }

    /** One line of text that no other key prints as. Redis keys contain it, so its format must never change. */
    public static String print(Object key) {
        if (key instanceof Scoped scoped) {
            return Quotes.quote(scoped.scope) + "/" + print(scoped.key);
        }
        if (key instanceof UUID) {
            return "UUID(\"" + key + "\")";
        }
        return key instanceof String text ? Quotes.quote(text) : key.toString();
    }

    /** A hash code that nodes of every release agree on. The key's own is quicker, but serves only within a process. */
    public static int fleetHash(Object key) {
        if (key instanceof Scoped scoped) {
            return 31 * scoped.scope.hashCode() + fleetHash(scoped.key);
        }
        return key instanceof TextKey ? key.toString().hashCode() : key.hashCode();
    }

    /** The key that prints as this text. */
    public static Object parse(String text) {
        if (!text.startsWith("\"")) {
            return unscoped(text);
        }
        Matcher scoped = SCOPE.matcher(text);
        return scoped.matches()
                ? new Scoped(Quotes.unquote(scoped.group(1)), unscoped(scoped.group(2)))
                : unscoped(text);
    }

    /** A key that shows nothing of this text. */
    public static Object digested(String text) {
        return TextKey.of("sha256:" + digest(text));
    }

    static Object unscoped(String text) {
        if (text.length() > LONGEST_TEXT) {
            return digested(text);
        }
        if (text.startsWith("\"") && STRING.matcher(text).matches()) {
            return Quotes.unquote(text);
        }
        if (isWholeNumber(text)) {
            try {
                return Long.valueOf(text);
            } catch (NumberFormatException beyondLong) {
                return TextKey.of(text);
            }
        }
        Matcher id = text.startsWith("UUID(") ? ID.matcher(text) : null;
        return id != null && id.matches() ? UUID.fromString(id.group(1)) : TextKey.of(text);
    }

    /**
     * Whether the text is a whole number without leading zeros or a plus sign. Every node checks this for every evicted
     * key, so a regular expression would be too slow.
     */
    private static boolean isWholeNumber(String text) {
        int first = text.startsWith("-") ? 1 : 0;
        for (int i = first; i < text.length(); i++) {
            if (text.charAt(i) < '0' || text.charAt(i) > '9') {
                return false;
            }
        }
        return text.equals("0") || (text.length() > first && text.charAt(first) != '0');
    }

    /** The SHA-256 of the text, in hex digits. */
    public static String digest(String text) {
        try {
            return HexFormat.of()
                    .formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
