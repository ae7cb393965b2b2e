package io.stampede.objects.codec;

import io.stampede.objects.model.Supertypes;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.springframework.util.ClassUtils;

/**
 * The classes that one cache's bytes may name on this node: those on the {@link AllowList}, and those that this node has
 * itself stored in the cache. Nothing that is read from Redis adds a class.
 *
 * <p>A class is never forgotten, because the node could then no longer read its own entries. Once the limit is reached,
 * values of further classes are refused. The lock covers adding, so that the limit holds; reading needs no lock.
 */
final class TrustedClasses {

    static final int LIMIT = 256;

    private static final Pattern SECRETS = Pattern.compile(String.join(
            "|",
            "org\\.springframework\\.security\\.core\\.(CredentialsContainer|Authentication|userdetails\\.UserDetails)",
            "java\\.security\\.Key",
            "javax\\.security\\.auth\\.Destroyable"));

    private final AllowList allowList;
    private final int limit;
    private final Map<String, Class<?>> learned = new ConcurrentHashMap<>();

    TrustedClasses(AllowList allowList, int limit) {
        this.allowList = allowList;
        this.limit = limit;
    }

    /** The class that stored bytes name. One that is not trusted is refused without being loaded. */
    Class<?> resolve(String name) {
        Class<?> type = learned.get(name);
        return type != null ? type : allowList.resolve(name);
    }

    /**
     * Refuses a class that a value may not bring along. Nobody has vouched for a class beyond the allow-list, so it must
     * show that it is data by having an {@code equals} method, which clients, pools and singletons lack.
     */
    void requireTrustable(Class<?> type) {
        String name = type.getName();
        if (!allowList.allows(name) && learned.get(name) != type) {
            if (Supertypes.match(type, SECRETS)) {
                throw notAllowed(type, "may hold credentials");
            }
            if (!type.isInterface()
                    && ClassUtils.getMethod(type, "equals", Object.class).getDeclaringClass() == Object.class) {
                throw notAllowed(type, "has no equals method, so it may be a live object and not data");
            }
        }
        allowList.requireVisible(type);
    }

    /** Trusts the classes of a value that this node has written and read back. */
    void learn(List<Class<?>> types) {
        List<Class<?>> unknown = types.stream().filter(this::isUnknown).toList();
        if (!unknown.isEmpty()) {
            add(unknown);
        }
    }

    private synchronized void add(List<Class<?>> types) {
        if (learned.size() + types.stream().filter(this::isUnknown).count() > limit) {
            throw notAllowed(types.get(0), "would take the cache past the " + limit + " other classes that it trusts");
        }
        types.forEach(type -> learned.put(type.getName(), type));
    }

    private boolean isUnknown(Class<?> type) {
        return !learned.containsKey(type.getName()) && !allowList.allows(type.getName());
    }

    private static UnsupportedValueException notAllowed(Class<?> type, String why) {
        return new UnsupportedValueException(type.getName() + " is not on the allow-list, and " + why
                + ". If it is safe to store, add its package to stampede.redis.allowed-packages");
    }
}
