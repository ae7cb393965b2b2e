package io.stampede.codec;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.AbstractList;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.objenesis.ObjenesisStd;
import org.springframework.objenesis.instantiator.ObjectInstantiator;
import org.springframework.util.ReflectionUtils;

/** Stores a plain class by its fields. No constructor runs, unless the class extends a JDK collection. */
final class ObjectCodec implements NamedCodec {

    /** The fields of these JDK classes only support iteration and views, so a subclass can be stored without them. */
    private static final Set<Class<?>> STATELESS_BASES = Set.of(AbstractList.class, AbstractMap.class);

    private static final Map<Class<?>, KeyLookup> COLLECTION_BASES = Map.of(
            ArrayList.class, KeyLookup.NONE,
            LinkedList.class, KeyLookup.NONE,
            HashSet.class, KeyLookup.HASHED,
            LinkedHashSet.class, KeyLookup.HASHED,
            HashMap.class, KeyLookup.HASHED,
            LinkedHashMap.class, KeyLookup.HASHED);

    /** A subclass that overrides one of these may not give back what it is filled with. */
    private static final Set<String> FILLING_METHODS =
            Set.of("add", "addAll", "put", "clear", "toArray", "iterator", "forEach", "removeEldestEntry");

    private final Class<?> type;
    private final List<StoredField> storedFields;
    private final @Nullable KeyLookup contents;
    private final boolean libraryValue;
    private final ObjectInstantiator<?> instantiator;

    ObjectCodec(Class<?> type) {
        this.type = type;
        this.storedFields = StoredField.allOf(type);
        this.contents = COLLECTION_BASES.get(Fields.jdkBase(type));
        this.libraryValue = AllowList.isLibraryValue(type.getName());
        this.instantiator = instantiator();
    }

    /** The reason why storing the fields of this class would lose some of its state, or null if nothing is lost. */
    static @Nullable String faultOf(Class<?> type) {
        Class<?> base = Fields.jdkBase(type);
        if (COLLECTION_BASES.containsKey(base)) {
            boolean plain = Arrays.stream(type.getDeclaredConstructors()).anyMatch(c -> c.getParameterCount() == 0)
                    && Arrays.stream(ReflectionUtils.getAllDeclaredMethods(type))
                            .filter(method -> !Fields.isJdk(method.getDeclaringClass()))
                            .noneMatch(method -> FILLING_METHODS.contains(method.getName()));
            return plain ? null : "has no constructor without arguments, or changes how " + base.getName() + " works";
        }
        for (Class<?> owner = base; owner != null; owner = owner.getSuperclass()) {
            if (!STATELESS_BASES.contains(owner)
                    && Arrays.stream(owner.getDeclaredFields()).anyMatch(f -> !Modifier.isStatic(f.getModifiers()))) {
                return "inherits state from " + owner.getName() + " that cannot be stored";
            }
        }
        // Reflection hides the fields of a class loader.
        return ClassLoader.class.isAssignableFrom(type) ? "is a class loader, not data" : null;
    }

    @Override
    public Class<?> type() {
        return type;
    }

    List<StoredField> storedFields() {
        return storedFields;
    }

    boolean isLibraryValue() {
        return libraryValue;
    }

    boolean isUnchangeable() {
        return contents == null
                && storedFields.stream()
                        .allMatch(stored -> Modifier.isFinal(stored.field().getModifiers()));
    }

    @Override
    public Identity identity() {
        return Identity.OPENED;
    }

    @Override
    public void write(GraphWriter out, Object value) {
        Entities.requireAttributesFetched(value, storedFields);
        out.opened(value);
        for (StoredField stored : storedFields) {
            stored.write(out, value);
        }
        if (contents != null) {
            out.writeAll(Contents.of(value));
        }
    }

    @Override
    public Object read(GraphReader in) {
        in.limits().spendOnObject(storedFields.size());
        ClassRules rules = ClassRules.of(type);
        rules.requireUsableClass();
        Object value = instantiator.newInstance();
        rules.requireReadable(in, value);
        int id = in.opened(value);
        for (StoredField stored : storedFields) {
            stored.set(value, stored.read(in));
        }
        if (contents != null) {
            Contents.fill(in, value, in.readAll(), contents);
        } else if (value instanceof Set<?> || value instanceof Map<?, ?>) {
            // The class may be a hash table, laid out by the hash codes of the node that wrote it. Those of enums
            // differ between processes, so it may not find its keys here.
            in.checkAtEnd(() -> Contents.requireSound(in, value));
        }
        in.closed(id);
        return value;
    }

    private ObjectInstantiator<?> instantiator() {
        if (contents != null) {
            return this::construct;
        }
        Field singleton = storedFields.isEmpty() ? Constants.singletonField(type) : null;
        if (singleton != null) {
            return () -> Objects.requireNonNull(ReflectionUtils.getField(singleton, null));
        }
        return new ObjenesisStd(false).getInstantiatorOf(type);
    }

    private Object construct() {
        try {
            return ReflectionUtils.accessibleConstructor(type).newInstance();
        } catch (ReflectiveOperationException e) {
            throw new UnsupportedValueException("the constructor of " + type.getName() + " failed", e);
        }
    }
}
