package io.stampede.spring.method;

import io.stampede.objects.key.KeyTypes;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * The tag expressions of all cached methods. An entry gets the tags of the method that loads it, but is served to every
 * method that shares it. If one of those declares a further tag, nobody can work that tag out for the entry, so an
 * eviction of any tag must remove it.
 */
public final class DeclaredTags {

    private static final Log log = LogFactory.getLog(DeclaredTags.class);

    private record Entries(String cache, String valueType) {}

    private record TagDeclaration(String method, List<Class<?>> keyTypes, Set<String> tags) {
        boolean lacksTagsOf(TagDeclaration other) {
            return !tags.containsAll(other.tags) && KeyTypes.canCoincide(keyTypes, other.keyTypes);
        }
    }

    private final Map<Entries, Set<TagDeclaration>> declarations = new ConcurrentHashMap<>();

    /** Notes a method's tags, and returns the method with tags that allow for those of all others, later ones too. */
    public CachedOperation add(CachedOperation cached, Type valueType, List<Class<?>> keyTypes) {
        if (cached.tags().isEmpty()) {
            return cached;
        }
        TagDeclaration own = new TagDeclaration(
                cached.operation().toString(),
                keyTypes,
                cached.tags().expressions().stream()
                        .map(tag -> tag.withNeutralNames(cached.keys()))
                        .collect(Collectors.toSet()));
        Set<TagDeclaration> all = declarations.computeIfAbsent(
                new Entries(cached.cacheName(), valueType.getTypeName()), entries -> ConcurrentHashMap.newKeySet());
        if (all.add(own)) {
            all.stream()
                    .filter(other -> own.lacksTagsOf(other) || other.lacksTagsOf(own))
                    .findAny()
                    .ifPresent(other -> log.warn(own.method + " and " + other.method + " share cache '"
                            + cached.cacheName() + "' but declare different tags, so evicting any tag removes the"
                            + " entries of a method that lacks one. Give both the same tags, or different names."));
        }
        return cached.withTags(cached.tags().incompleteIf(() -> all.stream().anyMatch(own::lacksTagsOf)));
    }
}
