package stemcrown.beast;

import beast.base.core.BEASTInterface;
import beast.base.core.Function;
import beast.base.evolution.branchratemodel.UCRelaxedClockModel;
import beast.base.evolution.tree.Tree;
import beast.base.inference.Operator;
import beast.base.inference.distribution.LogNormalDistributionModel;
import beast.base.inference.distribution.ParametricDistribution;
import beast.base.inference.parameter.RealParameter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * One of the user's relaxed clocks, as the kernel takes it. A branch's rate is clock.rate times its
 * entry of `rates`, whose law is that of their Prior. The clock's own `distr` plays no part.
 */
final class HostClock {
    private final UCRelaxedClockModel model;
    private final Tree tree;
    private final RealParameter rates;
    private final ParametricDistribution law;
    private final LogNormalDistributionModel lognormal; // The same, or null.
    // These two are null unless the kernel may move them.
    private RealParameter clockRate;
    private RealParameter sd;
    private List<ParametricDistribution> clockRatePriors;
    private List<ParametricDistribution> sdPriors;

    /** Why the kernel cannot keep this clock's lengths; null if it can. */
    static String refusal(UCRelaxedClockModel model, List<Operator> operators) {
        RealParameter rates = model.rateInput.get();
        if (rates == null) {
            return "it has categories or quantiles, and not real-valued rates";
        }
        if (model.normalizeInput.get()) {
            return "it has normalize=\"true\"";
        }
        return ModelGraph.isFree(rates, operators) && ModelGraph.priorsOf(rates).size() == 1
                ? null : "its rates need an operator, no fixed sum, and exactly one Prior";
    }

    HostClock(UCRelaxedClockModel model, List<Operator> operators) {
        this.model = model;
        tree = model.treeInput.get();
        rates = model.rateInput.get();
        law = ModelGraph.priorsOf(rates).get(0);
        lognormal = law instanceof LogNormalDistributionModel given && given.getOffset() == 0
                && given.SParameterInput.get() != null && given.MParameterInput.get() != null ? given : null;
        clockRate = ifFree(model.meanRateInput.get(), operators);
        // Otherwise the mean of the rates would change with it.
        if (lognormal != null && lognormal.hasMeanInRealSpaceInput.get()) {
            sd = ifFree(lognormal.SParameterInput.get(), operators);
        }
        clockRatePriors = clockRate == null ? List.of() : ModelGraph.priorsOf(clockRate);
        sdPriors = sd == null ? List.of() : ModelGraph.priorsOf(sd);
    }

    private static RealParameter ifFree(Function input, List<Operator> operators) {
        return input instanceof RealParameter own && own.getDimension() == 1
                && ModelGraph.isFree(own, operators) ? own : null;
    }

    RealParameter rates() {
        return rates;
    }

    /** The objects whose values the kernel takes as given, if it moves this clock's parameters. */
    List<BEASTInterface> givens() {
        List<BEASTInterface> found = new ArrayList<>(clockRatePriors);
        found.addAll(sdPriors);
        List<Object> others = new ArrayList<>();
        others.add(lognormal == null ? law : lognormal.MParameterInput.get());
        others.add(clockRate == null ? model.meanRateInput.get() : null);
        others.add(lognormal != null && sd == null ? lognormal.SParameterInput.get() : null);
        others.stream().filter(BEASTInterface.class::isInstance)
                .forEach(other -> found.add((BEASTInterface) other));
        return found;
    }

    List<RealParameter> moved() {
        return Stream.of(clockRate, sd).filter(Objects::nonNull).toList();
    }

    /** Leaves these parameters to BEAST's own operators. */
    void hold(Predicate<RealParameter> isHeld) {
        clockRate = clockRate == null || isHeld.test(clockRate) ? null : clockRate;
        sd = sd == null || isHeld.test(sd) ? null : sd;
    }

    boolean isLognormal() {
        return lognormal != null;
    }

    private double factor() {
        return model.meanRateInput.get() == null ? 1 : model.meanRateInput.get().getArrayValue();
    }

    private double lawMean() {
        return lognormal == null ? 1 : lognormal.getMean();
    }

    double meanRate() {
        return factor() * lawMean();
    }

    double variance() {
        return Math.pow(lognormal == null ? Math.min(2, ModelGraph.logSpread(law, 0))
                : lognormal.SParameterInput.get().getArrayValue(), 2);
    }

    /** Its three terms, as Native.Terms numbers them. Null stands for none. */
    List<DoubleUnaryOperator> terms() {
        double lawMean = lawMean();
        List<DoubleUnaryOperator> found = new ArrayList<>();
        found.add(clockRate == null ? null : mean -> logPrior(clockRate, clockRatePriors, mean / lawMean));
        found.add(sd == null ? null
                : variance -> logPrior(sd, sdPriors, Math.sqrt(variance)) - Math.log(variance) / 2);
        found.add(lognormal == null ? law::logDensity : null);
        return found;
    }

    private static double logPrior(RealParameter parameter, List<ParametricDistribution> priors, double x) {
        double sum = isOutOfBounds(parameter, x) ? Double.NEGATIVE_INFINITY : 0;
        for (ParametricDistribution prior : priors) {
            sum += prior.logDensity(x);
        }
        return sum;
    }

    private static boolean isOutOfBounds(RealParameter parameter, double x) {
        return x < parameter.getLower() || x > parameter.getUpper();
    }

    // The last node's rate is kept in the root's place.
    private int slot(int node) {
        return node == rates.getDimension() ? tree.getRoot().getNr() : node;
    }

    /** The root's is 1. */
    double[] lengths(int[] parents, double[] ages) {
        double factor = factor();
        double[] lengths = new double[parents.length];
        Arrays.setAll(lengths,
                v -> parents[v] < 0 ? 1 : factor * rates.getArrayValue(slot(v)) * (ages[parents[v]] - ages[v]));
        return lengths;
    }

    void setLength(int v, double length, double duration) {
        rates.setValue(slot(v), length / (factor() * duration));
    }

    /** Returns what turns the kernel's Hastings ratio into one for BEAST's parameters. */
    double setParameters(double meanRate, double variance) {
        double logRatio = 0;
        if (clockRate != null) {
            // Each of BEAST's rates is one of the kernel's over clock.rate.
            logRatio += rates.getDimension() * Math.log(meanRate() / meanRate);
            clockRate.setValue(meanRate / lawMean());
        }
        if (sd != null) {
            // The variance changes 2 sd times as fast as the sd.
            logRatio += Math.log(variance() / variance) / 2;
            sd.setValue(Math.sqrt(variance));
        }
        return logRatio;
    }
}
