package io.stampede.autoconfigure;

import io.stampede.policy.Setting;
import io.stampede.policy.SettingValue;
import io.stampede.policy.SetupException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Gathers the {@code stampede} properties under their canonical names, and refuses the misspelt.
 *
 * <p>Spring Boot's binder would end a cache's name at its first dot, and every default name has one. So a property is
 * read from both ends instead: a known section, a known setting, and the name is what lies between.
 */
final class WrittenProperties {

    private static final String GAP = "[\\s._\\-\\[\\]]";
    private static final Pattern OURS = Pattern.compile("(?is)\\s*stampede\\s*[._\\[].*");
    private static final String PACKAGES = "stampede.redis.allowed-packages";
    private static final List<String> CACHE_SETTINGS =
            Arrays.stream(Setting.values()).map(Setting::property).toList();

    private static final List<Section> SECTIONS = List.of(
            new Section("stampede.defaults", false, CACHE_SETTINGS),
            new Section(
                    "stampede.caches",
                    true,
                    Stream.concat(CACHE_SETTINGS.stream(), Stream.of("programmatic"))
                            .toList()),
            new Section("stampede.upstreams", true, List.of("concurrency", "rate", "queue")),
            new Section(
                    "stampede.redis",
                    false,
                    List.of("key-prefix", "timeout", "max-value-size", "near-cache-memory", "allowed-packages")),
            new Section("stampede", false, List.of("enabled", "order")));

    /** @param named whether a name comes between the section and the setting */
    private record Section(String path, boolean named, List<String> settings, Pattern start, Pattern whole) {

        Section(String path, boolean named, List<String> settings) {
            this(
                    path,
                    named,
                    settings,
                    Pattern.compile("(?is)\\s*" + loosely(path) + GAP + ".*"),
                    Pattern.compile("(?is)\\s*" + loosely(path) + GAP + "+" + (named ? "(.+?)[\\s._\\]]+" : "()") + "("
                            + settings.stream().map(Section::loosely).collect(Collectors.joining("|")) + ")(?:" + GAP
                            + "+[0-9]+)?" + GAP + "*"));
        }

        private static String loosely(String name) {
            return name.replaceAll("[.-]", Matcher.quoteReplacement(GAP + "*"));
        }
    }

    private record Property(Section section, String name, String setting, String value, boolean variable) {}

    private WrittenProperties() {}

    static Map<String, String> canonical(ConfigurableEnvironment environment) {
        List<List<Property>> sources = new ArrayList<>();
        for (PropertySource<?> source : environment.getPropertySources()) {
            if (source instanceof EnumerablePropertySource<?> enumerable) {
                sources.add(read(enumerable));
            }
        }
        // A variable's name has lost its case and punctuation, so any other spelling of a name is the better one.
        Map<String, String> spellings = new HashMap<>();
        sources.stream()
                .flatMap(List::stream)
                .sorted(Comparator.comparing(Property::variable))
                .forEach(each -> spellings.putIfAbsent(each.section.path + Setting.relaxed(each.name), each.name));
        Map<String, String> canonical = new LinkedHashMap<>();
        for (List<Property> source : sources) {
            Map<String, String> own = new LinkedHashMap<>();
            for (Property each : source) {
                String name = spellings.get(each.section.path + Setting.relaxed(each.name));
                String path = each.section.path + (each.section.named ? "[" + name + "]." : ".") + each.setting;
                own.merge(
                        path,
                        each.value,
                        (first, second) -> path.equals(PACKAGES) ? first + "," + second : same(path, first, second));
            }
            own.forEach(canonical::putIfAbsent);
        }
        canonical.replaceAll((path, value) -> resolve(new SettingValue(path, value), environment));
        canonical.values().removeIf(String::isEmpty);
        return canonical;
    }

    /** Only for a value that no other overrides: its placeholder may be meant for another environment. */
    private static String resolve(SettingValue text, ConfigurableEnvironment environment) {
        try {
            return environment.resolveRequiredPlaceholders(text.value()).strip();
        } catch (IllegalArgumentException e) {
            throw text.refused("has a placeholder with no value", "Set that property.");
        }
    }

    private static String same(String path, String first, String second) {
        if (!first.equals(second)) {
            throw new SetupException(
                    path + " is set to both \"" + first + "\" and \"" + second + "\", under different spellings.",
                    "Keep one. Names that differ only in case or punctuation count as one.");
        }
        return first;
    }

    private static List<Property> read(EnumerablePropertySource<?> source) {
        boolean variables = source instanceof SystemEnvironmentPropertySource;
        List<Property> properties = new ArrayList<>();
        for (String written : source.getPropertyNames()) {
            // An editor's byte-order mark ends up in the first name of a properties file.
            String key = written.replaceFirst("^(\uFEFF|\u00EF\u00BB\u00BF)", "");
            Object raw = OURS.matcher(key).matches() ? source.getProperty(written) : null;
            Property property = raw == null ? null : parse(key, text(raw), variables);
            if (property != null) {
                properties.add(property);
            }
        }
        return properties;
    }

    private static String text(Object raw) {
        return raw instanceof Collection<?> values
                ? values.stream().map(String::valueOf).collect(Collectors.joining(","))
                : raw.toString().strip();
    }

    private static @Nullable Property parse(String key, String value, boolean variable) {
        Section section = SECTIONS.stream()
                .filter(each -> each.start.matcher(key).matches())
                .findFirst()
                .orElseThrow();
        Matcher parts = section.whole.matcher(key);
        if (!parts.matches()) {
            // Kubernetes sets variables such as STAMPEDE_REDIS_PORT for a service of that name.
            boolean foreign = variable && !section.named && !section.path.endsWith("defaults");
            if (foreign || value.isEmpty() || value.equals("{}")) {
                return null;
            }
            throw new SettingValue(key, value)
                    .refused(
                            "is set on a property that Stampede does not have",
                            "Under " + section.path + (section.named ? ".<name>" : "") + ", use one of "
                                    + section.settings
                                    + (section.path.equals("stampede")
                                            ? ", defaults, caches, upstreams or redis."
                                            : "."));
        }
        String setting = section.settings.stream()
                .filter(each -> Setting.relaxed(each).equals(Setting.relaxed(parts.group(2))))
                .findFirst()
                .orElseThrow();
        String name = variable ? parts.group(1).toLowerCase(Locale.ROOT).replace('_', '-') : parts.group(1);
        return new Property(section, name, setting, value, variable);
    }
}
