package io.stampede.objects.key;

import io.stampede.objects.model.ClassInfo;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * A class with JPA's {@code @Entity}.
 *
 * @param root the topmost entity class above it, among whose instances an id is unique
 * @param id null unless exactly one field holds the id
 */
record EntityType(Class<?> root, @Nullable Field id) {

    private static final ClassValue<Optional<EntityType>> OF_CLASS =
            ClassInfo.perClass(type -> Optional.ofNullable(find(type)));

    /** Null if the class is no entity. */
    static @Nullable EntityType of(Class<?> type) {
        return OF_CLASS.get(type).orElse(null);
    }

    private static @Nullable EntityType find(Class<?> type) {
        Class<?> root = null;
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            root = ClassInfo.hasJpaAnnotation(owner, "Entity") ? owner : root;
        }
        if (root == null) {
            return null;
        }
        List<@Nullable Field> ids = new ArrayList<>();
        ReflectionUtils.doWithFields(root, ids::add, EntityType::isId);
        ReflectionUtils.doWithMethods(
                root,
                getter -> ids.add(ReflectionUtils.findField(
                        getter.getDeclaringClass(),
                        StringUtils.uncapitalize(getter.getName().replaceFirst("^get", "")))),
                method -> !method.isBridge() && isId(method));
        Field id = ids.size() == 1 ? ids.get(0) : null;
        return new EntityType(root, id != null && id.trySetAccessible() ? id : null);
    }

    private static boolean isId(AnnotatedElement member) {
        return ClassInfo.hasJpaAnnotation(member, "Id") || ClassInfo.hasJpaAnnotation(member, "EmbeddedId");
    }

    /** Whether equal instances of this class, which is the root or below it, are sure to have the same id. */
    boolean isEqualById(Class<?> type) {
        return id != null && Equality.of(type).compares(id);
    }
}
