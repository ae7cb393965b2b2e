package io.stampede.spring.method;

import io.stampede.core.policy.SettingValue;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.expression.EvaluationException;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.Literal;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.TypeReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;
import org.springframework.util.ReflectionUtils;

/**
 * A SpEL expression in an annotation. It is checked at start-up, because SpEL takes an unknown variable for null: with
 * a misspelt {@code #id} as the key, all calls would share one entry.
 */
public final class CacheExpression {

    private static final Pattern VARIABLE = Pattern.compile("#(\\p{javaJavaIdentifierPart}+)");
    /** All of the standard library, but for the classes that tell of the current thread. */
    private static final Pattern JDK_UTILITY = Pattern.compile("java\\.(?!lang\\.Thread|security\\.).*");

    private static final Set<String> ROOT_PROPERTIES =
            Set.of("method", "methodName", "target", "targetClass", "args", "caches");

    /**
     * What a name without {@code #} means at some place in an expression. In {@code args[0].id}, {@code args} is a
     * property of the root object and {@code id} is not.
     */
    private enum BareName {
        PROPERTY_OF_ROOT,
        OTHER
    }

    private final SettingValue text;
    private final Operation operation;
    private final List<?> caches;

    private final ConfigurableListableBeanFactory beans;
    private final SpelExpression parsed;
    private final StandardEvaluationContext prototype = new StandardEvaluationContext();
    private final Map<String, Integer> parameters = new HashMap<>();
    private final Map<String, Integer> used = new HashMap<>();
    private final boolean hasResult;
    private boolean usesResult;
    private boolean usesArgs;
    private boolean usesRoot;
    private boolean dependsOnThread;

    private CacheExpression(SettingValue text, ExpressionContext context) {
        this.text = text;
        operation = context.operation();
        caches = List.of(new ExpressionRoot.CacheName(context.cache()));
        hasResult = context.hasResult();
        beans = context.beans();
        try {
            parsed = new SpelExpressionParser().parseRaw(text.value());
        } catch (ParseException | IllegalStateException e) {
            throw text.refused("is not an expression (" + e.getMessage() + ")", "Correct its syntax.");
        }
        prototype.setBeanResolver(new BeanFactoryResolver(beans));
        prototype.setTypeLocator(new StandardTypeLocator(beans.getBeanClassLoader()));
        for (int i = 0; i < operation.arity(); i++) {
            parameters.putAll(Map.of("p" + i, i, "a" + i, i));
        }
        for (Method declaration : List.of(operation.method(), operation.annotated())) {
            var names = new DefaultParameterNameDiscoverer().getParameterNames(declaration);
            for (int i = 0; names != null && i < operation.arity(); i++) {
                parameters.put(String.valueOf(names[i]), i);
            }
        }
        check(parsed.getAST(), BareName.PROPERTY_OF_ROOT);
    }

    /** Parses and checks an attribute's expression. Returns null if the attribute is blank. */
    public static @Nullable CacheExpression of(String attribute, String source, ExpressionContext context) {
        SettingValue text = SettingValue.of(attribute + " of " + context.operation(), source);
        return text == null ? null : new CacheExpression(text, context);
    }

    private void check(SpelNode node, BareName bareName) {
        String name = node.toStringAST().substring(1);
        if (node instanceof VariableReference) {
            checkVariable(name);
        } else if (node instanceof BeanReference && !beans.containsBean(name.replace("'", ""))) {
            throw text.refused("names no bean: @" + name, "Correct the bean's name.");
        } else if (node instanceof PropertyOrFieldReference property) {
            if (bareName == BareName.PROPERTY_OF_ROOT && !ROOT_PROPERTIES.contains(property.getName())) {
                throw text.refused(
                        "has a bare name: " + property.getName(),
                        "Write #" + property.getName() + " for a parameter, or '" + property.getName() + "' for text.");
            }
            usesRoot |= bareName == BareName.PROPERTY_OF_ROOT;
            dependsOnThread |= property.getName().equals("target");
            usesArgs |= property.getName().equals("args");
        }
        dependsOnThread |= node instanceof BeanReference || (node instanceof TypeReference && !isJdkUtility(node));
        for (int i = 0; i < node.getChildCount(); i++) {
            boolean chained = node instanceof CompoundExpression && i > 0;
            boolean mapKey = node instanceof InlineMap && i % 2 == 0;
            check(node.getChild(i), chained || mapKey ? BareName.OTHER : bareName);
        }
    }

    /** Whether a {@code T(...)} names a class such as {@code String} or {@code Objects}, which knows of no thread local. */
    private boolean isJdkUtility(SpelNode typeReference) {
        try {
            Class<?> type = prototype
                    .getTypeLocator()
                    .findType(typeReference.getChild(0).toStringAST());
            return JDK_UTILITY.matcher(type.getName()).matches();
        } catch (EvaluationException unknown) {
            return false;
        }
    }

    private void checkVariable(String name) {
        Integer position = parameters.get(name);
        usesRoot |= name.equals("root");
        if (name.equals("result") && hasResult) {
            usesResult = true;
        } else if (position != null) {
            used.put(name, position);
        } else if (!name.equals("root") && !name.equals("this")) {
            boolean nameless = operation.arity() > 0
                    && !operation.method().getParameters()[0].isNamePresent();
            throw text.refused(
                    "uses the unknown variable #" + name,
                    nameless
                            ? "Compile with -parameters, or go by position: #p0."
                            : "Use #root or a parameter: " + new TreeSet<>(parameters.keySet()) + ".");
        }
    }

    @Nullable
    Object evaluate(MethodArguments methodArguments, @Nullable Object result) {
        return parsed.getValue(context(methodArguments, result));
    }

    public boolean holds(MethodArguments methodArguments, @Nullable Object result) {
        return Boolean.TRUE.equals(parsed.getValue(context(methodArguments, result), Boolean.class));
    }

    private StandardEvaluationContext context(MethodArguments methodArguments, @Nullable Object result) {
        StandardEvaluationContext context =
                new StandardEvaluationContext(new ExpressionRoot(operation.method(), methodArguments, caches));
        prototype.applyDelegatesTo(context);
        used.forEach(
                (name, position) -> context.setVariable(name, methodArguments.arguments()[position]));
        if (usesResult) {
            context.setVariable("result", result);
        }
        return context;
    }

    /**
     * The expression in a form that can be compared with another method's. A parameter that is part of the key is named
     * by its place in the key, so {@code #id} in one method and {@code #ids} in a batch are alike.
     */
    String withNeutralNames(KeyResolver keys) {
        return VARIABLE.matcher(parsed.toStringAST()).replaceAll(variable -> {
            Integer position = used.get(variable.group(1));
            if (position != null && position == keys.position()) {
                return "#0";
            }
            return position != null && keys.isImplicit() ? "#" + position : "$0";
        });
    }

    public boolean usesResult() {
        return usesResult;
    }

    /** Whether the expression may read the parameter at this position. */
    public boolean uses(int position) {
        return usesArgs || used.containsValue(position);
    }

    /** Whether the expression reads a parameter or the root object, which only a call of the method has. */
    boolean needsCall() {
        return usesRoot || !used.isEmpty();
    }

    SettingValue text() {
        return text;
    }

    /** Whether the expression uses beans or static methods beyond the JDK's, which may read thread locals. */
    boolean dependsOnThread() {
        return dependsOnThread;
    }

    /** If the expression is just one parameter, such as {@code #id}, that parameter's position. Otherwise -1. */
    int soleParameter() {
        return parsed.getAST() instanceof VariableReference && used.size() == 1
                ? used.values().iterator().next()
                : -1;
    }

    /**
     * The expression's type, or for an inline list such as <code>{#a, #b}</code> the type of each element. A type that
     * cannot be told at start-up is {@code Object}.
     */
    List<Class<?>> types() {
        SpelNode ast = parsed.getAST();
        return ast instanceof InlineList && ast.getChildCount() != 1
                ? IntStream.range(0, ast.getChildCount())
                        .<Class<?>>mapToObj(i -> typeOf(ast.getChild(i), Object.class))
                        .toList()
                : List.of(typeOf(ast, Object.class));
    }

    /** The expression's type if {@code #result} has this one, or {@code Object} if that cannot be told at start-up. */
    Class<?> typeFor(Class<?> result) {
        Object constant = parsed.getAST() instanceof Literal literal
                ? literal.getLiteralValue().getValue()
                : null;
        return constant != null ? constant.getClass() : typeOf(parsed.getAST(), result);
    }

    private Class<?> typeOf(SpelNode node, Class<?> result) {
        if (usesResult
                && node instanceof VariableReference
                && node.toStringAST().equals("#result")) {
            return result;
        }
        Integer position =
                node instanceof VariableReference ? used.get(node.toStringAST().substring(1)) : null;
        if (position != null) {
            return operation.method().getParameterTypes()[position];
        }
        Class<?> type = node instanceof CompoundExpression ? typeOf(node.getChild(0), result) : Object.class;
        for (int i = 1; node instanceof CompoundExpression && i < node.getChildCount(); i++) {
            String member = node.getChild(i).toStringAST().replace("()", "");
            var property = BeanUtils.getPropertyDescriptor(type, member);
            Method reader = property == null ? ReflectionUtils.findMethod(type, member) : property.getReadMethod();
            type = reader == null ? Object.class : reader.getReturnType();
        }
        return type;
    }
}
