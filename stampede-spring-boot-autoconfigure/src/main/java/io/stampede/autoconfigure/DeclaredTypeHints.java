package io.stampede.autoconfigure;

import io.stampede.objects.key.ValueClasses;
import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.DeclaredClasses;
import io.stampede.objects.model.KnownField;
import io.stampede.spring.method.Operation;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotContribution;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.GenericTypeResolver;

/** Keys, copies and the codec read the fields of the classes that the annotated methods take and return. */
final class DeclaredTypeHints implements BeanFactoryInitializationAotProcessor {

    @Override
    public BeanFactoryInitializationAotContribution processAheadOfTime(ConfigurableListableBeanFactory beans) {
        return (context, code) -> register(beans, context.getRuntimeHints());
    }

    static void register(ConfigurableListableBeanFactory beans, RuntimeHints hints) {
        for (KnownField each : KnownField.values()) {
            Optional.ofNullable(each.find()).ifPresent(hints.reflection()::registerField);
        }
        for (String name : beans.getBeanDefinitionNames()) {
            Class<?> type = beans.getBeanDefinition(name).isAbstract() ? null : beans.getType(name, false);
            if (type != null) {
                Operation.allOf(type).forEach(operation -> register(operation, hints));
            }
        }
    }

    private static void register(Operation operation, RuntimeHints hints) {
        List<Type> declared = new ArrayList<>(List.of(operation.method().getGenericParameterTypes()));
        declared.add(operation.method().getGenericReturnType());
        for (Type type : declared) {
            for (Class<?> reached : DeclaredClasses.of(GenericTypeResolver.resolveType(type, operation.owner()))) {
                for (Class<?> each = reached; each != null && !ClassInfo.isJdk(each); each = each.getSuperclass()) {
                    register(each, hints);
                }
            }
        }
    }

    static void register(Class<?> type, RuntimeHints hints) {
        // The class file shows whether reflection lists every field, and which of them equals compares.
        hints.resources().registerType(type);
        ReflectionHints reflection = hints.reflection();
        try {
            Stream.of(type.getDeclaredFields()).forEach(reflection::registerField);
            Stream.of(type.getDeclaredConstructors())
                    .forEach(constructor -> reflection.registerConstructor(constructor, ExecutableMode.INVOKE));
            Stream.of(type.getDeclaredMethods())
                    .filter(ValueClasses::converts)
                    .forEach(method -> reflection.registerMethod(method, ExecutableMode.INVOKE));
            if (type.isRecord()) {
                Stream.of(type.getRecordComponents())
                        .forEach(part -> reflection.registerMethod(part.getAccessor(), ExecutableMode.INVOKE));
            }
        } catch (LinkageError e) {
            // It mentions an absent optional dependency, so the application has no instance of it.
        }
    }
}
