package io.stampede.actuate;

import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A cache that has a {@code @Cacheable} method and is still run by Spring.
 *
 * @param obstacles what would stop start-up if the lines were pasted, each with its fix
 * @param companions the caches that must be adopted with this one, and that the lines adopt too
 * @param properties the lines that adopt it in {@code application.properties}
 * @param yaml the same for {@code application.yml}
 */
public record OtherCache(
        String name,
        List<String> methods,
        boolean adoptable,
        List<String> obstacles,
        List<String> companions,
        String properties,
        String yaml) {

    /** A properties file ends a key at a space, a colon or an equals sign, and is not read as UTF-8. */
    private static final Pattern SPECIAL_IN_PROPERTIES = Pattern.compile("[ :=\\\\]|[^ -~]");

    private static final Pattern SPECIAL_IN_YAML = Pattern.compile("[\"\\\\]|[^ -~\\p{L}]");

    /**
     * The YAML has a whole key on each line. A nested block would repeat the heading {@code stampede:} if the file
     * has one already, and Spring Boot refuses such a file.
     *
     * @param settings the whole names and the values of the properties that adopt the cache
     */
    public static OtherCache of(
            String name,
            List<String> methods,
            List<String> obstacles,
            List<String> companions,
            Map<String, String> settings) {
        String properties = settings.entrySet().stream()
                .map(line -> escaped(line.getKey(), SPECIAL_IN_PROPERTIES) + "=" + line.getValue() + "\n")
                .collect(Collectors.joining());
        String yaml = settings.entrySet().stream()
                .map(line -> yamlKey(line.getKey()) + ": " + line.getValue() + "\n")
                .collect(Collectors.joining());
        return new OtherCache(name, methods, obstacles.isEmpty(), obstacles, companions, properties, yaml);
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
