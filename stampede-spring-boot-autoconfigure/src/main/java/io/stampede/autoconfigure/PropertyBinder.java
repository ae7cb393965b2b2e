package io.stampede.autoconfigure;

import io.stampede.policy.SettingValue;
import io.stampede.policy.SetupException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.core.env.ConfigurableEnvironment;

/**
 * Binds {@link StampedeProperties} with Spring Boot's binder, and adds three rules to it. A blank value means the
 * default. A placeholder must have a value. A mistake is reported with the property, its value and the fix.
 */
final class PropertyBinder implements BindHandler {

    private final ConfigurableEnvironment environment;

    private PropertyBinder(ConfigurableEnvironment environment) {
        this.environment = environment;
    }

    static StampedeProperties bind(ConfigurableEnvironment environment) {
        PropertyBinder handler = new PropertyBinder(environment);
        Binder binder = new Binder(WrittenProperties.sources(environment), handler::resolve);
        try {
            return binder.bindOrCreate("stampede", Bindable.of(StampedeProperties.class), handler);
        } catch (BindException e) {
            throw e.getCause() instanceof SetupException cause ? cause : handler.explain(e);
        }
    }

    /**
     * Skips a property whose value is blank, which leaves it at its default. Only the first source that has the property
     * is looked at, because a placeholder in an overridden value may be meant for another environment.
     */
    @Override
    public <T> @Nullable Bindable<T> onStart(ConfigurationPropertyName name, Bindable<T> target, BindContext context) {
        for (ConfigurationPropertySource source : context.getSources()) {
            ConfigurationProperty property = source.getConfigurationProperty(name);
            if (property != null) {
                return resolved(property).value().isEmpty() ? null : target;
            }
        }
        return target;
    }

    private @Nullable Object resolve(@Nullable Object value) {
        return value instanceof CharSequence text
                ? environment.resolveRequiredPlaceholders(text.toString()).strip()
                : value;
    }

    private SettingValue resolved(ConfigurationProperty property) {
        String name = property.getName().toString();
        try {
            return new SettingValue(name, String.valueOf(resolve(property.getValue())));
        } catch (IllegalArgumentException e) {
            throw new SettingValue(name, property.getValue().toString())
                    .refused("has a placeholder with no value", "Set that property.");
        }
    }

    private RuntimeException explain(BindException failure) {
        ConfigurationProperty property = failure.getProperty();
        if (property == null) {
            return failure;
        }
        Class<?> type = failure.getTarget().getBoxedType().toClass();
        return resolved(property).refused("is not of its type", "Use " + choices(type) + ".");
    }

    private static String choices(Class<?> type) {
        if (type.isEnum()) {
            return "one of " + Arrays.toString(type.getEnumConstants());
        }
        return type == Boolean.class ? "true or false" : type == Double.class ? "a number" : "a whole number";
    }
}
