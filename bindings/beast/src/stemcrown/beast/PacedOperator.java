package stemcrown.beast;

import beast.base.core.Description;
import beast.base.inference.Operator;
import beast.base.inference.OperatorSchedule;
import beast.base.util.Randomizer;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.stream.IntStream;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/**
 * BEAST fixes the weights before it knows what pays. So a turn that is not worth taking goes to one
 * of the other operators, in proportion to their weights. That choice must not look at the state,
 * or their moves would no longer be reversible.
 */
@Description("An operator that passes on those of its turns that it has no use for.")
public abstract class PacedOperator extends Operator {
    private OperatorSchedule schedule;
    private List<Operator> others;
    private double[] othersWeights;
    private double offeredShare;
    private Operator standIn; // In this step, if any.

    /** The greatest share of all steps that it can use well. */
    abstract double usefulShare();

    abstract double ownProposal();

    abstract void learn(boolean accepted);

    /** All that learn() has changed, for BEAST's state file. */
    abstract double[] memory();

    abstract void recall(double[] memory);

    List<Operator> allOperators() {
        return schedule.operators;
    }

    boolean isLearning() {
        return schedule.isAutoOptimise();
    }

    /** BEAST finds an operator in its state file by its id. */
    void nameIfNameless(String tree) {
        if (getID() == null) {
            setID(getClass().getName() + "." + tree);
        }
    }

    @Override
    public void setOperatorSchedule(OperatorSchedule given) {
        super.setOperatorSchedule(given);
        schedule = given;
    }

    @Override
    public double proposal() {
        if (others == null) {
            others = schedule.operators.stream()
                    .filter(other -> !(other instanceof PacedOperator))
                    .filter(other -> other.getEvaluatorDistribution() == null)
                    .filter(other -> schedule.getNormalizedWeight(other) > 0)
                    .toList();
            othersWeights = others.stream().mapToDouble(schedule::getNormalizedWeight).toArray();
            offeredShare = others.isEmpty() ? 0 : schedule.getNormalizedWeight(this);
        }
        boolean passes = Randomizer.nextDouble() * offeredShare > usefulShare();
        standIn = passes ? others.get(Randomizer.randomChoicePDF(othersWeights)) : null;
        return passes ? standIn.proposal(null) : ownProposal();
    }

    @Override
    public boolean requiresStateInitialisation() {
        return standIn == null || standIn.requiresStateInitialisation();
    }

    @Override
    public void accept() {
        if (standIn != null) {
            standIn.accept();
            return;
        }
        super.accept();
        learnIfAllowed(true);
    }

    @Override
    public void reject(int reason) {
        if (standIn != null) {
            standIn.reject(reason);
            return;
        }
        super.reject(reason);
        learnIfAllowed(false);
    }

    private void learnIfAllowed(boolean accepted) {
        if (isLearning()) {
            learn(accepted);
        }
    }

    @Override
    public void optimize(double logAlpha) {
        if (standIn != null) {
            standIn.optimize(logAlpha);
        }
    }

    @Override
    public void storeToFile(PrintWriter out) {
        StringWriter usual = new StringWriter();
        super.storeToFile(new PrintWriter(usual));
        try {
            out.print(new JSONObject(usual.toString()).put("memory", new JSONArray(memory())));
        } catch (JSONException error) {
            throw new IllegalStateException(error);
        }
    }

    @Override
    public void restoreFromFile(JSONObject stored) {
        super.restoreFromFile(stored);
        JSONArray numbers = stored.optJSONArray("memory");
        if (numbers != null) {
            recall(IntStream.range(0, numbers.length()).mapToDouble(numbers::optDouble).toArray());
        }
    }
}
