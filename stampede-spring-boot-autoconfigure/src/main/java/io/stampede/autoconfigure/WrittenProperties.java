package io.stampede.autoconfigure;

import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SettingValue;
import io.stampede.core.policy.SetupException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.StringUtils;

/**
 * Prepares the environment's property sources for Spring Boot's binder.
 *
 * <p>Left to itself, the binder would ignore a misspelt key, pick one of two spellings that disagree, and cut a cache's
 * name at its first dot. So each source that can list its keys is checked, and is replaced by a copy of its
 * {@code stampede} properties under their canonical keys. Any other source goes to the binder as it is.
 */
final class WrittenProperties {

    /** @param name the name of the cache or upstream, or empty */
    private record Property(PropertySection section, String name, String property, String value, boolean isVariable) {

        /** Equal for all spellings of one cache's or upstream's name. */
        String part() {
            return name.isEmpty() ? UNNAMED : section.path() + Setting.relaxed(name);
        }

        /** Such a property gives a cache its name, so its spelling is the one to keep. */
        boolean declaresCache() {
            return property.equals("programmatic") || property.equals(Setting.ADOPT.property());
        }
    }

    /** The key of the part that holds every property outside the named caches and upstreams. */
    private static final String UNNAMED = "";

    /** A variable has lost the case and punctuation of a cache's name, so any other spelling is the better one. */
    private static final Comparator<Property> BEST_SPELLING_FIRST =
            Comparator.comparing(Property::isVariable).thenComparing(each -> !each.declaresCache());

    /**
     * For each source in order of precedence, what it gives to the binder for one part. A part is one cache, one upstream
     * or all the rest. The binder searches a whole source for each property, so all parts at once would be slow.
     */
    private final List<Function<String, @Nullable ConfigurationPropertySource>> sources = new ArrayList<>();

    /** For each {@link Property#part}, the property whose spelling of the name is kept. */
    private final Map<String, Property> parts = new LinkedHashMap<>();

    WrittenProperties(ConfigurableEnvironment environment) {
        for (PropertySource<?> source : environment.getPropertySources()) {
            if (source instanceof EnumerablePropertySource<?> enumerable) {
                List<Property> properties = read(enumerable);
                properties.forEach(each -> parts.merge(each.part(), each, BinaryOperator.minBy(BEST_SPELLING_FIRST)));
                Map<String, List<Property>> byPart = properties.stream().collect(Collectors.groupingBy(Property::part));
                sources.add(part -> byPart.containsKey(part) ? canonical(byPart.get(part)) : null);
            } else {
                // Spring Boot returns null for the source that it adds itself as a view of all the others.
                ConfigurationPropertySource whole = ConfigurationPropertySource.from(source);
                sources.add(part -> whole);
            }
        }
    }

    /** The sources of the properties that belong to no named cache or upstream, in their order of precedence. */
    List<ConfigurationPropertySource> unnamed() {
        return sourcesOf(UNNAMED);
    }

    /** Each name in a section such as {@code stampede.caches}, with the sources of its properties. */
    Map<String, List<ConfigurationPropertySource>> named(String section) {
        Map<String, List<ConfigurationPropertySource>> named = new LinkedHashMap<>();
        parts.forEach((part, kept) -> {
            if (kept.section.path().equals(section)) {
                named.put(kept.name, sourcesOf(part));
            }
        });
        return named;
    }

    private List<ConfigurationPropertySource> sourcesOf(String part) {
        return sources.stream()
                .map(source -> source.apply(part))
                .filter(Objects::nonNull)
                .toList();
    }

    private ConfigurationPropertySource canonical(List<Property> properties) {
        Map<String, String> values = new LinkedHashMap<>();
        for (Property each : properties) {
            String key = each.section.canonicalKey(parts.getOrDefault(each.part(), each).name, each.property);
            values.merge(
                    key,
                    each.value,
                    (first, second) -> each.section.isList(each.property)
                            ? first + "," + second
                            : requireSame(key, first, second));
        }
        return new MapConfigurationPropertySource(values);
    }

    private static String requireSame(String key, String first, String second) {
        if (!first.equals(second)) {
            throw new SetupException(
                    key + " is set to both \"" + first + "\" and \"" + second + "\", under different spellings.",
                    "Keep one. Names that differ only in case or punctuation count as one.");
        }
        return first;
    }

    private static List<Property> read(EnumerablePropertySource<?> source) {
        boolean isVariable = source instanceof SystemEnvironmentPropertySource;
        List<Property> properties = new ArrayList<>();
        for (String written : source.getPropertyNames()) {
            // An editor's byte-order mark ends up in the first key of a properties file.
            String key = written.replaceFirst("^(\uFEFF|\u00EF\u00BB\u00BF)", "");
            PropertySection section = PropertySection.of(key);
            Object raw = section == null ? null : source.getProperty(written);
            if (section == null || raw == null) {
                continue;
            }
            String value = text(raw);
            PropertySection.FoundProperty match = section.match(key);
            if (match != null) {
                String name = isVariable ? match.name().toLowerCase(Locale.ROOT).replace('_', '-') : match.name();
                properties.add(new Property(section, name, match.property(), value, isVariable));
            } else if (!isEmptyBlock(value) && !(isVariable && section.mayHaveForeignVariables())) {
                throw section.unknown(new SettingValue(key, value));
            }
        }
        return properties;
    }

    /** YAML turns a heading with nothing under it, such as {@code caches:}, into a property with one of these values. */
    private static boolean isEmptyBlock(String value) {
        return value.isEmpty() || value.equals("{}");
    }

    private static String text(Object raw) {
        return raw instanceof Collection<?> values
                ? StringUtils.collectionToCommaDelimitedString(values)
                : raw.toString().strip();
    }
}
