package io.stampede.autoconfigure;

import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SettingValue;
import io.stampede.core.policy.SetupException;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.core.ResolvableType;

/**
 * The properties that exist under one prefix, such as {@code stampede.redis}. Sections and their properties are read
 * from the components of {@link StampedeProperties}, so there is no list of names to keep up.
 */
final class PropertySection {

    /**
     * A property that exists.
     *
     * @param name the name of the cache or upstream as it was written, or empty in a section that has no names
     * @param property the rest in its canonical form, such as {@code lease.min-interval}
     */
    record FoundProperty(String name, String property) {}

    private static final String ROOT = "stampede";
    private static final String DEFAULTS = "stampede.defaults";

    /** What people put between the words of a property. */
    private static final String GAP = "[\\s._\\-\\[\\]]";

    /** The end of a key, with the index of a list's element if it has one, as in {@code [0]} or {@code _0}. */
    private static final String END = "(?:" + GAP + "+[0-9]+)?" + GAP + "*$";

    private static final Pattern OURS = Pattern.compile("(?is)\\s*" + ROOT + "\\s*[._\\[].*");

    /** The root section comes last, because its prefix fits every key. */
    private static final List<PropertySection> ALL = all();

    private final String path;
    private final boolean named;
    private final Map<String, Class<?>> types;
    private final Pattern prefix;
    private final Pattern namedKey;

    /** @param named whether the name of a cache or upstream comes between the path and the property */
    private PropertySection(String path, boolean named, Map<String, Class<?>> types) {
        this.path = path;
        this.named = named;
        this.types = types;
        String start = "(?is)\\s*" + withAnyGaps(path) + GAP + "+";
        String anyProperty =
                types.keySet().stream().map(PropertySection::withAnyGaps).collect(Collectors.joining("|"));
        prefix = Pattern.compile(start);
        namedKey = Pattern.compile(start + "(.+?)[\\s._\\]]+(" + anyProperty + ")" + END);
    }

    private static List<PropertySection> all() {
        List<PropertySection> sections = new ArrayList<>();
        Map<String, Class<?>> root = new LinkedHashMap<>();
        for (RecordComponent component : StampedeProperties.class.getRecordComponents()) {
            String name = DataObjectPropertyName.toDashedForm(component.getName());
            String path = ROOT + "." + name;
            boolean named = component.getType() == Map.class;
            Class<?> type = named
                    ? ResolvableType.forType(component.getGenericType())
                            .getGeneric(1)
                            .toClass()
                    : component.getType();
            if (type.isRecord()) {
                Map<String, Class<?>> types = propertiesOf(type, "");
                if (path.equals(DEFAULTS)) {
                    // This property declares one named cache, so it means nothing as a default.
                    types.remove("programmatic");
                }
                sections.add(new PropertySection(path, named, types));
            } else {
                root.put(name, type);
            }
        }
        sections.add(new PropertySection(ROOT, false, root));
        return List.copyOf(sections);
    }

    private static Map<String, Class<?>> propertiesOf(Class<?> record, String parent) {
        Map<String, Class<?>> types = new LinkedHashMap<>();
        for (RecordComponent component : record.getRecordComponents()) {
            String name = parent + DataObjectPropertyName.toDashedForm(component.getName());
            Class<?> type = component.getType();
            types.putAll(type.isRecord() ? propertiesOf(type, name + ".") : Map.of(name, type));
        }
        return types;
    }

    private static String withAnyGaps(String name) {
        return name.replaceAll("[.-]", Matcher.quoteReplacement(GAP + "*"));
    }

    /** The section that a key begins with, or null if the key is not under {@code stampede}. */
    static @Nullable PropertySection of(String key) {
        if (!OURS.matcher(key).matches()) {
            return null;
        }
        return ALL.stream()
                .filter(section -> section.prefix.matcher(key).lookingAt())
                .findFirst()
                .orElseThrow();
    }

    /**
     * Finds the property that a key of this section stands for, or returns null if there is none.
     *
     * <p>Spring Boot would end a cache's name at its first dot, and every default name has one, as in
     * {@code stampede.caches.catalogue.find.ttl}. So such a key is read from both ends: the section at the start, a known
     * property at the end, and the name is what lies between.
     */
    @Nullable
    FoundProperty match(String key) {
        if (!named) {
            return find(
                    "",
                    Setting.relaxed(key.replaceFirst(END, ""))
                            .substring(Setting.relaxed(path).length()));
        }
        Matcher parts = namedKey.matcher(key);
        return parts.matches() ? find(parts.group(1), Setting.relaxed(parts.group(2))) : null;
    }

    private @Nullable FoundProperty find(String name, String relaxedProperty) {
        return types.keySet().stream()
                .filter(property -> Setting.relaxed(property).equals(relaxedProperty))
                .map(property -> new FoundProperty(name, property))
                .findFirst()
                .orElse(null);
    }

    String path() {
        return path;
    }

    List<String> properties() {
        return List.copyOf(types.keySet());
    }

    boolean isList(String property) {
        return types.get(property) == List.class;
    }

    /** The whole key, with the name in brackets so that Spring Boot keeps its dots. */
    String canonicalKey(String name, String property) {
        return path + (named ? "[" + name + "]." : ".") + property;
    }

    /**
     * Whether an unknown environment variable here may belong to somebody else. Kubernetes, for example, sets
     * {@code STAMPEDE_REDIS_PORT} for a service that is called {@code stampede-redis}.
     */
    boolean mayHaveForeignVariables() {
        return !named && !path.equals(DEFAULTS);
    }

    SetupException unknown(SettingValue written) {
        String fix = "Under " + path + (named ? ".<name>" : "") + ", use one of " + properties();
        if (path.equals(ROOT)) {
            List<String> sections = ALL.subList(0, ALL.size() - 1).stream()
                    .map(section -> section.path.substring(ROOT.length() + 1))
                    .toList();
            int last = sections.size() - 1;
            fix += ", " + String.join(", ", sections.subList(0, last)) + " or " + sections.get(last);
        }
        return written.refused("is set on a property that Stampede does not have", fix + ".");
    }
}
