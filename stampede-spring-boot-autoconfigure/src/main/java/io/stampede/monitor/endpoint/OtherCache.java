package io.stampede.monitor.endpoint;

import io.stampede.monitor.fleet.Merged;
import io.stampede.monitor.fleet.Merged.Rule;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A cache that has a {@code @Cacheable} method and is not adopted.
 *
 * @param properties the lines that adopt it, at the end of {@code application.properties}
 * @param yaml the same for {@code application.yml}
 */
public record OtherCache(@Merged(Rule.IDENTITY) String name, List<String> methods, String properties, String yaml) {

    /** A properties file ends a key at a space, a colon or an equals sign, and is not read as UTF-8. */
    private static final Pattern SPECIAL_IN_PROPERTIES = Pattern.compile("[ :=\\\\]|[^ -~]");

    private static final Pattern SPECIAL_IN_YAML = Pattern.compile("[\"\\\\]|[^ -~\\p{L}]");

    /**
     * The lines begin a new document, because the last one of a file often applies to only one profile.
     *
     * @param property the whole name of the property that adopts the cache
     */
    public static OtherCache of(String name, List<String> methods, String property) {
        return new OtherCache(
                name,
                methods,
                "#---\n" + escaped(property, SPECIAL_IN_PROPERTIES) + "=true\n",
                "---\n" + yamlKey(property) + ": true\n");
    }

    private static String yamlKey(String key) {
        return key.matches("[\\w.-]+") ? key : '"' + escaped(key, SPECIAL_IN_YAML) + '"';
    }

    private static String escaped(String key, Pattern special) {
        return special.matcher(key)
                .replaceAll(found -> Matcher.quoteReplacement(
                        found.group().chars().mapToObj(OtherCache::escape).collect(Collectors.joining())));
    }

    private static String escape(int character) {
        return character >= ' ' && character <= '~'
                ? "\\" + (char) character
                : "\\u" + HexFormat.of().toHexDigits((char) character);
    }
}
