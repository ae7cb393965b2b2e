package io.stampede.objects.key;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Writes any string as one line of valid Unicode in double quotes, and reads it back. */
final class Quotes {

    static final String QUOTED = "\"(?:[^\"\\\\]++|\\\\.)*+\"";

    private static final Pattern ESCAPE = Pattern.compile("\\\\(?:u([0-9a-f]{4})|(.))");

    private Quotes() {}

    static String quote(CharSequence text) {
        StringBuilder quoted = new StringBuilder(text.length() + 2).append('"');
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (isPlain(c)) {
                quoted.append(c);
            } else if (c == '"' || c == '\\') {
                quoted.append('\\').append(c);
            } else {
                quoted.append("\\u").append(Integer.toHexString(0x10000 | c), 1, 5);
            }
        }
        return quoted.append('"').toString();
    }

    static String unquote(String quoted) {
        return ESCAPE.matcher(quoted.substring(1, quoted.length() - 1))
                .replaceAll(escape -> Matcher.quoteReplacement(
                        escape.group(1) == null
                                ? escape.group(2)
                                : Character.toString((char) Integer.parseInt(escape.group(1), 16))));
    }

    /** The index of the quote that closes the one at this index, or the text's length if none does. */
    static int end(String text, int opening) {
        int at = opening + 1;
        while (at < text.length() && text.charAt(at) != '"') {
            at += text.charAt(at) == '\\' ? 2 : 1;
        }
        return Math.min(at, text.length());
    }

    /** Whether the text needs no escapes and is, with its quotes, within a length. */
    static boolean fitsPlainly(String text, int length) {
        if (text.length() + 2 > length) {
            return false;
        }
        for (int i = 0; i < text.length(); i++) {
            if (!isPlain(text.charAt(i))) {
                return false;
            }
        }
        return true;
    }

    /** Surrogates are escaped because UTF-8 would turn every unpaired one into the same question mark. */
    private static boolean isPlain(char c) {
        return c != '"' && c != '\\' && !Character.isISOControl(c) && !Character.isSurrogate(c);
    }
}
