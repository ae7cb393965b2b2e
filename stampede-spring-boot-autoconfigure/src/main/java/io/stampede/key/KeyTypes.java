package io.stampede.key;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hibernate.Hibernate;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Which types can be keys, and which of their fields are their content. */
public final class KeyTypes {

    /** Things that act or are used up, and have no content to compare. */
    private static final Pattern NO_CONTENT = Pattern.compile(String.join(
            "|",
            "jakarta\\.servlet\\.(Servlet(Request|Response|Context)|http\\.HttpSession)",
            "org\\.springframework\\.web\\..*\\.(WebRequest|ServerWebExchange|WebSession|ServerRequest|MultipartFile)",
            "org\\.springframework\\.http\\.HttpRequest",
            "org\\.reactivestreams\\.Publisher",
            "java\\.lang\\.ClassLoader",
            "java\\.util\\.(Iterator|stream\\.BaseStream|concurrent\\.(Future|CompletionStage|Executor))",
            "java\\.io\\.(InputStream|OutputStream|Reader|Writer)",
            "java\\.sql\\.(Connection|Statement|ResultSet)",
            "jakarta\\.persistence\\.EntityManager"));

    /** A parameter of such a type is given lambdas. A class that merely implements one, as Sort does, has content. */
    private static final Pattern FUNCTION = Pattern.compile(
            "(java\\.util\\.function|kotlin\\.jvm\\.functions)\\..*|java\\.lang\\.Runnable|java\\.util\\.concurrent\\.Callable");

    /** Transient fields of these names only remember what other fields say. */
    private static final Pattern MEMO = Pattern.compile("(?i)[_$]?(cached)?(hash(code)?|tostring(value)?)(cache)?");

    /** Hibernate's enhancer and protobuf keep their own notes in fields of these names. */
    private static final Pattern NOTE = Pattern.compile("\\$\\$_hibernate_.*|memoized[A-Z].*|.*MemoizedSerializedSize");

    private static final Set<Class<?>> EMPTY_BASES = Set.of(Object.class, Record.class, Number.class);

    private static final boolean HIBERNATE =
            ClassUtils.isPresent("org.hibernate.Hibernate", KeyTypes.class.getClassLoader());

    private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            return findFields(type);
        }
    };

    private KeyTypes() {}

    /** The part of a declared type that shows that no value of it can be a key, if there is one. */
    public static @Nullable Class<?> unusablePart(ResolvableType type) {
        return unusablePart(type, 0);
    }

    private static @Nullable Class<?> unusablePart(ResolvableType type, int depth) {
        Class<?> raw = type.toClass();
        if (hasNoContent(raw) || FUNCTION.matcher(raw.getName()).matches()) {
            return raw;
        }
        if (depth == 3 || raw == Class.class) {
            return null;
        }
        Stream<ResolvableType> parts = raw.isArray()
                ? Stream.of(type.getComponentType())
                : raw.isRecord()
                        ? Arrays.stream(raw.getRecordComponents())
                                .map(component -> ResolvableType.forType(component.getGenericType(), type))
                        : isJdk(raw) ? Arrays.stream(type.getGenerics()) : Stream.empty();
        return parts.map(part -> unusablePart(part, depth + 1))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    static boolean isJdk(Class<?> type) {
        return type.getClassLoader() == null || type.getClassLoader() == ClassLoader.getPlatformClassLoader();
    }

    static void requireLoaded(Object value) {
        if (HIBERNATE && !Hibernate.isInitialized(value)) {
            throw new UnusableKeyException("a lazy " + value.getClass().getName());
        }
    }

    /** The fields that hold an object's content: by name within a class, and subclasses first. */
    static List<Field> fields(Class<?> type) {
        return FIELDS.get(type);
    }

    private static List<Field> findFields(Class<?> type) {
        if (type.isHidden() || type.isSynthetic()) {
            throw new UnusableKeyException("a lambda");
        }
        if (Proxy.isProxyClass(type) || type.getName().matches(".*(\\$\\$|\\$HibernateProxy).*")) {
            throw new UnusableKeyException("a proxy, " + type.getName());
        }
        if (type == Object.class || hasNoContent(type)) {
            throw new UnusableKeyException("a " + type.getName());
        }
        List<Field> fields = new ArrayList<>();
        for (Class<?> owner = type; !EMPTY_BASES.contains(owner); owner = owner.getSuperclass()) {
            List<Field> own = Arrays.stream(owner.getDeclaredFields())
                    .filter(KeyTypes::isContent)
                    .sorted(Comparator.comparing(Field::getName))
                    .toList();
            if (isJdk(owner) || !own.stream().allMatch(Field::trySetAccessible)) {
                throw new UnusableKeyException("a " + type.getName() + ", whose content cannot be read");
            }
            fields.addAll(own);
        }
        return List.copyOf(fields);
    }

    private static boolean isContent(Field field) {
        int modifiers = field.getModifiers();
        return !Modifier.isStatic(modifiers)
                && !NOTE.matcher(field.getName()).matches()
                && !(Modifier.isTransient(modifiers)
                        && MEMO.matcher(field.getName()).matches());
    }

    private static boolean hasNoContent(Class<?> type) {
        return !Enum.class.isAssignableFrom(type) && !type.isRecord() && Supertypes.match(type, NO_CONTENT);
    }
}
