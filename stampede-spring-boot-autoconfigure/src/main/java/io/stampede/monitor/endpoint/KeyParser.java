package io.stampede.monitor.endpoint;

import io.stampede.objects.key.Keys;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.convert.ConversionException;

/**
 * Parses a key that an operator has typed. The text is the key as the endpoint prints it, with any spacing. Quotes may
 * be left out where the key's type is known: {@code abc} is then read as {@code "abc"}.
 */
final class KeyParser {

    static final String QUOTED = "\"(?:[^\"\\\\]++|\\\\.)*+\"";

    private static final Pattern STRING = Pattern.compile(QUOTED);
    private static final Pattern STRING_OR_SPACE = Pattern.compile("(" + QUOTED + ")|\\s+");
    private static final Pattern TOKEN = Pattern.compile(QUOTED + "|[\\[\\]{}(),\"]");
    private static final Pattern OF_ANY_TYPE = Pattern.compile("null|sha256:[0-9a-f]{64}");
    private static final Pattern LITERAL = Pattern.compile("0|-?[1-9][0-9]*|true|false");
    private static final Pattern CONSTANT = Pattern.compile("(?:[a-z]\\w*+\\.)++[A-Z][\\w$]*+\\.[\\w$]++");
    private static final Pattern BRACKETED = Pattern.compile("[\\w.$]*+[\\[{(].*[\\]})]", Pattern.DOTALL);

    private KeyParser() {}

    /**
     * @param types the types of the values that form the key
     * @throws RefusedRequestException if no such key can exist
     */
    static Object parse(String text, List<Class<?>> types) {
        if (types.size() == 1) {
            return Keys.parse(printed(text, types.get(0)));
        }
        if (OF_ANY_TYPE.matcher(text).matches()) {
            return Keys.parse(text);
        }
        List<String> parts =
                text.startsWith("[") && text.endsWith("]") ? split(text.substring(1, text.length() - 1)) : null;
        if (parts == null || parts.size() != types.size()) {
            throw RefusedRequestException.badRequest("A key of this cache is a list of " + types.size()
                    + " values, such as " + (types.isEmpty() ? "[]." : "[42,\"abc\"]."));
        }
        List<String> printed = new ArrayList<>();
        for (int i = 0; i < parts.size(); i++) {
            printed.add(printed(parts.get(i), types.get(i)));
        }
        return Keys.parse("[" + String.join(",", printed) + "]");
    }

    private static String printed(String text, Class<?> type) {
        boolean quoted = STRING.matcher(text).matches();
        boolean isText = CharSequence.class.isAssignableFrom(type);
        boolean isOpen = type.isAssignableFrom(String.class);
        if (OF_ANY_TYPE.matcher(text).matches() || (quoted && (isText || isOpen))) {
            return text;
        }
        if (isText) {
            return Keys.print(text);
        }
        String compact = STRING_OR_SPACE.matcher(text).replaceAll("$1");
        boolean simple = BeanUtils.isSimpleValueType(type);
        if (BRACKETED.matcher(compact).matches() && !(simple && compact.startsWith("["))) {
            split(compact);
            return compact;
        }
        if (CONSTANT.matcher(text).matches()
                || ((isOpen || type == Number.class) && LITERAL.matcher(text).matches())) {
            return text;
        }
        if (isOpen) {
            return Keys.print(text);
        }
        if (!simple || type == Class.class || text.isEmpty()) {
            throw notA(type);
        }
        try {
            return Keys.print(
                    Keys.of(ApplicationConversionService.getSharedInstance().convert(text, type)));
        } catch (ConversionException e) {
            throw notA(type);
        }
    }

    private static RefusedRequestException notA(Class<?> type) {
        return RefusedRequestException.badRequest("The key does not fit the type " + type.getSimpleName()
                + ". Write it as show-keys prints it, or give its fingerprint.");
    }

    /** Splits at the commas that are outside quotes and brackets, and refuses text in which those do not pair up. */
    private static List<String> split(String text) {
        List<String> parts = new ArrayList<>();
        int depth = 0;
        int start = 0;
        for (Matcher token = TOKEN.matcher(text); depth >= 0 && token.find(); ) {
            switch (token.group()) {
                case "[", "{", "(" -> depth++;
                case "]", "}", ")" -> depth--;
                case "\"" -> depth = -1;
                default -> {
                    if (depth == 0 && token.group().equals(",")) {
                        parts.add(text.substring(start, token.start()).strip());
                        start = token.end();
                    }
                }
            }
        }
        if (depth != 0) {
            throw RefusedRequestException.badRequest("The key's quotes or brackets do not pair up.");
        }
        if (!text.isBlank()) {
            parts.add(text.substring(start).strip());
        }
        return parts;
    }
}
